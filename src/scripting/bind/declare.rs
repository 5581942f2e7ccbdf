//! One declaration per API function, from which its binding and its documentation are made.

use super::Param;
use crate::scripting::runtime::{Cx, Global};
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
/// Each type is a [`Param`], and each body gives an `Outcome`. Errors get the function's name.
macro_rules! declare {
    (
        $(#[$meta:meta])*
        $visibility:vis static $list:ident;
        $(
            $(#[doc = $doc:literal])+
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
            declare::Declaration {
                name: NAME,
                doc: concat!($($doc, "\n"),+),
                params: &[$(declare::Parameter {
                    name: declare::unraw(stringify!($param)),
                    lua_type: <$type as $crate::scripting::bind::Param<'_>>::LUA_TYPE,
                    optional: <$type as $crate::scripting::bind::Param<'_>>::OPTIONAL,
                }),*],
                returns: concat!($($returns)?),
                native: native!(|cx| body(cx, &mut 0).map_err(|raise| raise.within(NAME))),
                on_game: native!(|cx| {
                    let mut first = declare::first_argument(cx);
                    body(cx, &mut first).map_err(|raise| raise.within(NAME))
                }),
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
    let method = || {
        let mut methods = cx.rt.config.game_methods.iter().flat_map(|(_, methods)| *methods);
        methods.find(|declared| declared.name == name).map(Global::Function)
    };
    match cx.rt.config.globals.get(name).copied().or_else(method) {
        Some(global) => global.as_method(cx, name).and_then(|method| cx.give(method)),
        None => cx.give(
            cx.rt
                .config
                .game_fields
                .iter()
                .find(|(field, _)| *field == name)
                .map(|(_, make)| make(cx)),
        ),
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
