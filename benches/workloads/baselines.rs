//! The same work without script-host, as a competent user of mlua would write it.

use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use script_host::PatternKind;
use script_host::glam::Vec2;
use script_host::mlua::{Function, HookTriggers, Lua, Result, Table, Value, VmState};

use super::{CRAB, DT, PLAYER, Vms, Work, start};

const HOOK_PERIOD: u32 = 1000;

#[derive(Default)]
struct Game {
    bullets: Vec<[Vec2; 2]>,
}

struct Enemy {
    lua: Lua,
    update: Function,
    table: Table,
    params: Table,
    /// Instructions run in the current call, if they are counted.
    spent: Option<Arc<AtomicU32>>,
    position: Vec2,
    velocity: Vec2,
    rotation: f32,
    health: f32,
}

/// The positions and velocities of a fan that is aimed at the player.
pub fn spread(origin: Vec2, count: u32, speed: f32) -> impl Iterator<Item = [Vec2; 2]> {
    let first = (Vec2::from(PLAYER) - origin).to_angle() - (7.5 * (count - 1) as f32).to_radians();
    let angles = (0..count).map(move |n| first + (15.0 * n as f32).to_radians());
    angles.map(move |angle| [origin, Vec2::from_angle(angle) * speed])
}

fn new_vm(is_guarded: bool) -> Result<(Lua, Option<Arc<AtomicU32>>)> {
    let lua = Lua::new();
    lua.set_app_data(Game::default());
    let globals = lua.globals();
    globals.set("get_player_pos", lua.create_function(|_, ()| Ok((PLAYER[0], PLAYER[1])))?)?;
    let fire = |lua: &Lua, (x, y, count, speed): (f32, f32, u32, f32)| {
        lua.app_data_mut::<Game>().unwrap().bullets.extend(spread(Vec2::new(x, y), count, speed));
        Ok(())
    };
    globals.set("spawn_bullet_spread", lua.create_function(fire)?)?;
    lua.load(CRAB).exec()?;

    let spent = is_guarded.then(|| Arc::new(AtomicU32::new(0)));
    if let Some(spent) = spent.clone() {
        lua.set_memory_limit(256 << 20)?;
        lua.set_hook(
            HookTriggers::new().every_nth_instruction(HOOK_PERIOD),
            move |_, _| match spent.fetch_add(HOOK_PERIOD, Relaxed) < 1_000_000 {
                true => Ok(VmState::Continue),
                false => Err(script_host::mlua::Error::runtime("over budget")),
            },
        )?;
    }
    Ok((lua, spent))
}

/// A crab that is chasing already.
fn new_crab(lua: &Lua) -> Result<(Table, Table)> {
    let table = lua.create_table_from([("phase_timer", 0), ("shoot_timer", 0), ("angle", 0)])?;
    let params = lua.create_table_from([("phase2_speed", 200.0)])?;
    lua.globals().get::<Function>("on_spawn")?.call::<()>((&table, &params))?;
    table.set("phase", 2)?;
    Ok((table, params))
}

impl Enemy {
    fn tick(&mut self) -> Result<()> {
        let table = &self.table;
        table.set("x", self.position.x)?;
        table.set("y", self.position.y)?;
        table.set("vx", self.velocity.x)?;
        table.set("vy", self.velocity.y)?;
        table.set("rotation", self.rotation)?;
        table.set("health", self.health)?;
        table.set("max_health", 100.0)?;
        self.spent.iter().for_each(|spent| spent.store(0, Relaxed));
        self.update.call::<()>((table, DT, &self.params))?;
        self.position = Vec2::new(table.get("x")?, table.get("y")?);
        self.velocity = Vec2::new(table.get("vx")?, table.get("vy")?);
        self.rotation = table.get("rotation")?;
        self.position += self.velocity * DT;
        Ok(())
    }
}

/// A tick of crabs through mlua's safe API: a persistent table, `set` and `get` by name, and
/// `create_function`. Guarded, it has a memory limit and an instruction hook too.
pub fn mlua(count: usize, vms: Vms, is_guarded: bool) -> Work {
    let shared = new_vm(is_guarded).unwrap();
    let new_enemy = |index| {
        let (lua, spent) = match vms {
            Vms::Own => new_vm(is_guarded)?,
            Vms::Group => shared.clone(),
        };
        let ((table, params), update) = (new_crab(&lua)?, lua.globals().get("update")?);
        let (position, velocity) = (start(index).into(), Vec2::ZERO);
        Ok(Enemy {
            lua,
            update,
            table,
            params,
            spent,
            position,
            velocity,
            rotation: 0.0,
            health: 100.0,
        })
    };
    let mut enemies: Vec<Enemy> = (0..count).map(new_enemy).collect::<Result<_>>().unwrap();
    let distinct_vms = if matches!(vms, Vms::Own) { count } else { 1 };
    Box::new(move || {
        enemies.iter_mut().for_each(|enemy| enemy.tick().unwrap());
        for enemy in &enemies[..distinct_vms] {
            enemy
                .lua
                .app_data_mut::<Game>()
                .unwrap()
                .bullets
                .drain(..)
                .for_each(|bullet| _ = black_box(bullet));
        }
    })
}

/// How many ticks one round of [`floor`] stands for.
pub const FLOOR_TICKS: usize = 100;

/// The script alone, called from a Lua loop with an API written in Lua: no host can be faster.
pub fn floor(count: usize) -> Work {
    let new_loop = |index| {
        let lua = Lua::new();
        lua.load(CRAB).exec()?;
        let (table, params) = new_crab(&lua)?;
        for (key, value) in [
            ("x", start(index)[0]),
            ("y", start(index)[1]),
            ("health", 100.0),
            ("max_health", 100.0),
        ] {
            table.set(key, value)?;
        }
        let run: Function =
            lua.load(include_str!("floor.lua")).call((table, params, DT, FLOOR_TICKS))?;
        Ok((lua, run))
    };
    let loops: Vec<(Lua, Function)> = (0..count).map(new_loop).collect::<Result<_>>().unwrap();
    Box::new(move || loops.iter().for_each(|(_, run)| run.call::<()>(()).unwrap()))
}

/// `Lua::new()` and loading the crab's source. The VM is dropped too, as the host's is.
pub fn new_lua() -> Work {
    Box::new(|| {
        let lua = Lua::new();
        black_box(lua.load(CRAB).eval::<Value>().unwrap());
    })
}

struct Mover {
    kind: PatternKind,
    position: Vec2,
    velocity: Vec2,
    origin: Vec2,
    age: f32,
    base_dir: Vec2,
    speed: f32,
    amplitude: Vec2,
    frequency: Vec2,
    radius: f32,
    waypoints: Vec<Vec2>,
    next: usize,
}

impl Mover {
    fn step(&mut self, player: Vec2) {
        self.age += DT;
        let (base, amplitude) = (self.base_dir * self.speed, self.amplitude);
        let sine = |frequency: f32| (frequency * self.age).sin();
        let square = |frequency| if sine(frequency) > 0.0 { 1.0 } else { -1.0 };
        self.velocity = match self.kind {
            PatternKind::SineHorizontal => Vec2::new(base.x, amplitude.y * sine(self.frequency.y)),
            PatternKind::SineVertical => Vec2::new(amplitude.x * sine(self.frequency.x), base.y),
            PatternKind::ZigZagHorizontal => {
                Vec2::new(base.x, amplitude.y * square(self.frequency.y))
            }
            PatternKind::ZigZagVertical => {
                Vec2::new(amplitude.x * square(self.frequency.x), base.y)
            }
            PatternKind::Wave => {
                base + amplitude * Vec2::new(sine(self.frequency.x), sine(self.frequency.y))
            }
            PatternKind::Waypoints => {
                if self.position.distance(self.waypoints[self.next]) < 4.0 {
                    self.next = (self.next + 1) % self.waypoints.len();
                }
                (self.waypoints[self.next] - self.position).normalize_or_zero() * self.speed
            }
            PatternKind::FollowPlayer => (player - self.position).normalize_or_zero() * self.speed,
            PatternKind::Circular => {
                let (sin, cos) = (self.age * self.speed / self.radius).sin_cos();
                (self.origin + Vec2::new(cos, sin) * self.radius - self.position) / DT
            }
            _ => base,
        };
        self.position += self.velocity * DT;
    }
}

/// A tick of the same mix as [`super::host::patterns`]: a `match` over an array of structs.
pub fn scalar_patterns(count: usize) -> Work {
    let new_mover = |index| {
        let (pattern, position) = (super::host::pattern(index), Vec2::from(start(index)));
        Mover {
            kind: pattern.kind,
            position,
            velocity: Vec2::ZERO,
            origin: position,
            age: 0.0,
            base_dir: pattern.base_dir,
            speed: pattern.speed,
            amplitude: pattern.amplitude,
            frequency: pattern.frequency,
            radius: pattern.radius,
            waypoints: pattern.waypoints,
            next: 0,
        }
    };
    let mut movers: Vec<Mover> = (0..count).map(new_mover).collect();
    Box::new(move || black_box(&mut movers).iter_mut().for_each(|mover| mover.step(PLAYER.into())))
}
