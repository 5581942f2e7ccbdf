//! Tests that the definitions and the reference leave nothing out.

use crate::tools::catalog::definitions;
use crate::{MemoryAssets, ScriptHost, Spawn};

/// Asks a running script what it can call, so that nothing can be added behind the catalogue's back.
#[test]
fn every_callable_global_is_in_the_definitions_and_the_reference() {
    let survey = "function survey(_, names)
        local found = {}
        local function visit(path, value)
          if type(value) == 'function' or getmetatable(value) == 'Vec2Class' then found[#found + 1] = path end
          for key, inner in pairs(type(value) == 'table' and value or {}) do
            if key ~= '__internal' then visit(path .. '.' .. key, inner) end
          end
        end
        for _, name in ipairs(names) do visit(name, _G[name]) end
        visit('radiant.validator', radiant.validator)
        return found
    end";
    let mut host =
        ScriptHost::builder().assets(MemoryAssets::new().with("a.lua", survey)).build().unwrap();
    let id = host.spawn(Spawn::script("a.lua")).unwrap();
    let names: Vec<String> =
        crate::scripting::api::globals::table(&[], true).keys().map(ToString::to_string).collect();
    let callable: Vec<String> = host.call(id, "survey", &[names.into()]).unwrap().parse().unwrap();
    assert!(callable.len() > 70, "{callable:?}");

    let (definitions, page) = (definitions(&[]), include_str!("../../docs/reference.md"));
    for path in callable {
        let assigned = format!("{} = ", path.rsplit('.').next().unwrap());
        assert!(
            definitions.contains(&format!("function {path}(")) || definitions.contains(&assigned),
            "{path} has no definition"
        );
        assert!(
            page.contains(&format!("| `{path}(")) || page.contains(&format!("| `{path}`")),
            "{path} is not in the reference"
        );
    }
}

#[test]
fn a_games_definitions_have_its_own_functions() {
    use crate::{ParamType, Signature};
    let height = Signature::new("height")
        .doc("Of the ground.")
        .param("x", ParamType::Number)
        .returns(ParamType::Number);
    let text =
        ScriptHost::builder().query(height).action(Signature::new("play_sound")).lua_definitions();
    assert!(text.contains(
        "---Of the ground.\n---@param x number\n---@return number\nfunction height(x) end"
    ));
    assert_eq!(text.matches("function play_sound(").count(), 1);
}
