//! The crab's tick through Lua's C API with no guards, as a C++ binding such as sol2 does it: seven
//! fields set by name, a protected call, and five read back.
#![allow(unsafe_code, reason = "the baseline is the raw API")]

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_int};
use std::hint::black_box;

use script_host::glam::Vec2;
use script_host::mlua::ffi::*;

use super::baselines::spread;
use super::{CRAB, DT, PLAYER, Work, start};

const FIELDS: [&CStr; 7] = [c"x", c"y", c"vx", c"vy", c"rotation", c"health", c"max_health"];
/// Gives `update`, a crab that is chasing already, and its params.
const SET_UP: &CStr = c"local crab, params = { phase_timer = 0, shoot_timer = 0, angle = 0 }, { phase2_speed = 200.0 }
    on_spawn(crab, params) crab.phase = 2 return update, crab, params";

thread_local!(static BULLETS: RefCell<Vec<[Vec2; 2]>> = RefCell::default());

struct Enemy {
    state: *mut lua_State,
    /// The references to what [`SET_UP`] gives.
    references: [lua_Integer; 3],
    fields: [f32; 7],
}

unsafe extern "C-unwind" fn get_player_pos(state: *mut lua_State) -> c_int {
    // SAFETY: Lua gives a C function free slots.
    PLAYER.into_iter().for_each(|axis| unsafe { lua_pushnumber(state, axis.into()) });
    2
}

unsafe extern "C-unwind" fn spawn_bullet_spread(state: *mut lua_State) -> c_int {
    // SAFETY: it accepts any value.
    let [x, y, count, speed] = [1, 2, 3, 4].map(|at| unsafe { lua_tonumber(state, at) } as f32);
    BULLETS.with_borrow_mut(|bullets| bullets.extend(spread(Vec2::new(x, y), count as u32, speed)));
    0
}

impl Enemy {
    fn new([x, y]: [f32; 2]) -> Self {
        // SAFETY: the state is new, and each script runs in a protected call.
        unsafe {
            let state = luaL_newstate();
            luaL_openlibs(state);
            lua_register(state, c"get_player_pos".as_ptr(), get_player_pos);
            lua_register(state, c"spawn_bullet_spread".as_ptr(), spawn_bullet_spread);
            for source in [&CString::new(CRAB).unwrap(), SET_UP] {
                assert_eq!(luaL_loadstring(state, source.as_ptr()), LUA_OK);
                assert_eq!(lua_pcall(state, 0, LUA_MULTRET, 0), LUA_OK);
            }
            let mut references = [(); 3].map(|()| luaL_ref(state, LUA_REGISTRYINDEX).into());
            references.reverse();
            Self { state, references, fields: [x, y, 0.0, 0.0, 0.0, 100.0, 100.0] }
        }
    }

    fn tick(&mut self) {
        let Self { state, references: [update, crab, params], ref mut fields } = *self;
        // SAFETY: the references hold a function and two plain tables.
        unsafe {
            lua_rawgeti(state, LUA_REGISTRYINDEX, crab);
            for (name, value) in FIELDS.into_iter().zip(*fields) {
                lua_pushnumber(state, value.into());
                lua_setfield(state, 1, name.as_ptr());
            }
            lua_rawgeti(state, LUA_REGISTRYINDEX, update);
            lua_pushvalue(state, 1);
            lua_pushnumber(state, DT.into());
            lua_rawgeti(state, LUA_REGISTRYINDEX, params);
            assert_eq!(lua_pcall(state, 3, 0, 0), LUA_OK);
            for (name, value) in FIELDS.into_iter().zip(&mut fields[..5]) {
                lua_getfield(state, 1, name.as_ptr());
                *value = lua_tonumber(state, -1) as f32;
            }
            lua_settop(state, 0);
        }
        (fields[0], fields[1]) = (fields[0] + fields[2] * DT, fields[1] + fields[3] * DT);
    }
}

impl Drop for Enemy {
    fn drop(&mut self) {
        // SAFETY: nothing else has the state.
        unsafe { lua_close(self.state) }
    }
}

/// A tick of crabs, each in its own state.
pub fn crabs(count: usize) -> Work {
    let mut enemies: Vec<Enemy> = (0..count).map(start).map(Enemy::new).collect();
    Box::new(move || {
        enemies.iter_mut().for_each(Enemy::tick);
        BULLETS
            .with_borrow_mut(|bullets| bullets.drain(..).for_each(|bullet| _ = black_box(bullet)));
    })
}
