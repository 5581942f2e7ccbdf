//! One declaration per API function, from which its binding and its documentation are made.

use super::Param;
use crate::scripting::runtime::Cx;
use crate::vm::{Class, Native, Outcome, Raise, Stack};

/// A function that scripts can call.
pub(crate) struct Declaration {
    pub name: &'static str,
    pub doc: &'static str,
    pub params: &'static [Parameter],
    /// What it returns, as LuaLS types with names, separated by `;`.
    pub returns: &'static str,
    pub native: Native,
    /// The same function, as a method of `game`.
    pub on_game: Native,
}

pub(crate) struct Parameter {
    pub name: &'static str,
    pub lua_type: &'static str,
    pub optional: bool,
}

/// Declares a list of functions: `fn name(cx, param: Type, ..) -> "lua returns" { body }`.
///
/// Each type is a [`Param`], and each body gives an `Outcome`. Errors get the function's name. `@step`
/// before `fn` marks one that waits or has an effect outside its VM, which a stage must not repeat.
macro_rules! declare {
    (
        $(#[$meta:meta])*
        $visibility:vis static $list:ident;
        $(
            $(#[doc = $doc:literal])+
            $(@$marker:ident)?
            fn $name:ident($cx:ident $(, $param:ident: $type:ty)* $(,)?) $(-> $returns:literal)? $body:block
        )*
    ) => {
        $(#[$meta])*
        $visibility static $list: &[$crate::scripting::bind::Declaration] = &[$({
            use $crate::scripting::bind::declare;
            use $crate::scripting::runtime::{Cx, native};
                use $crate::vm::Outcome;

            #[inline]
            fn body($cx: &mut Cx<'_>, _position: &mut usize) -> Outcome {
                $(let $param: $type = declare::read($cx, _position, stringify!($param))?;)*
                $body
            }

            const NAME: &str = declare::unraw(stringify!($name));

            #[inline(always)]
            fn call(cx: &mut Cx<'_>, first: usize) -> Outcome {
                let run = |cx: &mut Cx<'_>| body(cx, &mut { first }).map_err(|raise| raise.within(NAME));
                $(if cx.rt.vm.stage.is_some() {
                    return $crate::scripting::stage::$marker(cx, NAME, &run);
                })?
                run(cx)
            }
            declare::Declaration {
                name: NAME,
                doc: concat!($($doc, "\n"),+),
                params: &[$(declare::Parameter {
                    name: declare::unraw(stringify!($param)),
                    lua_type: <$type as $crate::scripting::bind::Param<'_>>::LUA_TYPE,
                    optional: <$type as $crate::scripting::bind::Param<'_>>::OPTIONAL,
                }),*],
                returns: concat!($($returns)?),
                native: native!(|cx| call(cx, 0)),
                on_game: native!(|cx| call(cx, declare::first_argument(cx))),
            }
        }),*];
    };
}
pub(crate) use declare;

/// The metamethods of a class that has only the methods of these lists.
macro_rules! methods {
    ($($list:expr),+) => {
        &[("__index", $crate::scripting::runtime::native!(|cx| {
            let name = cx.arg_bytes(1).unwrap_or_default();
            cx.give([$($list),+].into_iter().find_map(|list| $crate::scripting::bind::declare::find(list, name)))
        }))]
    };
}
pub(crate) use methods;

/// A name without the `r#` that Rust needs for its keywords, or the `_` of one that is unused.
pub(crate) const fn unraw(name: &'static str) -> &'static str {
    match name.as_bytes() {
        [b'r', b'#', ..] => name.split_at(2).1,
        [b'_', ..] => name.split_at(1).1,
        _ => name,
    }
}

/// Reads the next argument.
#[inline(always)]
pub(crate) fn read<'a, P: Param<'a>>(
    cx: &mut Cx<'a>,
    position: &mut usize,
    name: &'static str,
) -> Result<P, Raise> {
    *position += 1;
    P::read(cx, *position - 1).map_err(|raise| name_parameter(raise, unraw(name)))
}

#[cold]
pub(crate) fn name_parameter(raise: Raise, name: &str) -> Raise {
    match raise {
        Raise::Message(problem) if name == "this" => {
            format!("call it with `:`; its object {problem}").into()
        }
        Raise::Message(problem) => format!("`{name}` {problem}").into(),
        other => other,
    }
}

/// The class of the `game` object.
pub(crate) static GAME: Class =
    Class::new("Game", &[("__index", crate::scripting::runtime::native!(game_index))]);

fn game_index(cx: &mut Cx<'_>) -> Outcome {
    let name = cx.arg_bytes(1).and_then(|name| str::from_utf8(name).ok()).unwrap_or_default();
    match cx.rt.config.globals.get(name).copied() {
        Some(global) => global.as_method(cx, name).and_then(|method| cx.give(method)),
        None => {
            let field = cx.rt.config.game_fields.iter().find(|(field, _)| *field == name);
            let method =
                || cx.rt.config.game_methods.get(name).map(|declared| cx.load(declared.on_game));
            cx.give(field.map(|(_, make)| make(cx)).or_else(method))
        }
    }
}

/// Where a method of `game` finds its arguments, whether it was called with `:` or with `.`.
pub(crate) fn first_argument(stack: &Stack<'_>) -> usize {
    stack.payload(stack.arg(0), &GAME).is_some().into()
}

/// The function called `name` in `list`.
pub(crate) fn find(list: &[Declaration], name: &[u8]) -> Option<Native> {
    list.iter().find(|declared| declared.name.as_bytes() == name).map(|declared| declared.native)
}
