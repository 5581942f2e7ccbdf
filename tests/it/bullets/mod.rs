//! Native bullets.

mod bulletml;
mod collisions;
mod guns;
mod limits;
mod mistakes;
mod programs;
mod state;

use script_host::glam::Vec2;
use script_host::{Bullets, EntityId, Event, Fault, HostBuilder, Player, ScriptHost, Spawn};

use crate::support::builder;

const DT: f32 = 1.0 / 60.0;
const PLAYER: [f32; 2] = [-1000.0, 0.0];

/// `enemy.lua`, whose `on_spawn(entity)` is `body` and sees `bullets`, `fire` and `kind`.
fn script(body: &str) -> String {
    format!(
        "local bullets = game.bullets local fire, kind = bullets.fire, bullets.kind \
         function update() end function on_spawn(entity) {body}\nend"
    )
}

/// A host with a player far toward −x, and an enemy at the origin that runs `enemy.lua`.
fn start(builder: HostBuilder) -> (ScriptHost, EntityId) {
    let mut host = builder.build().unwrap();
    host.set_players([Player::new(0, PLAYER)]);
    let id = host.spawn(Spawn::script("enemy.lua")).unwrap();
    (host, id)
}

fn fired(body: &str) -> ScriptHost {
    start(builder(&[("enemy.lua", &script(body))])).0
}

/// Gives the events of so many ticks, and of what came before them.
fn events(host: &mut ScriptHost, ticks: u32) -> Vec<Event> {
    (0..ticks).for_each(|_| host.tick(DT));
    host.drain_events().collect()
}

fn faults(host: &mut ScriptHost, ticks: u32) -> Vec<Fault> {
    let fault = |event| if let Event::Fault(fault) = event { Some(*fault) } else { None };
    events(host, ticks).into_iter().filter_map(fault).collect()
}

#[track_caller]
fn play(host: &mut ScriptHost, ticks: u32) {
    assert_eq!(faults(host, ticks), []);
}

fn angles(host: &ScriptHost) -> Vec<f32> {
    host.bullets().iter().map(|bullet| rounded(bullet.angle()) % 360.0).collect()
}

fn speeds(host: &ScriptHost) -> Vec<f32> {
    host.bullets().iter().map(|bullet| rounded(bullet.speed())).collect()
}

fn positions(host: &ScriptHost) -> Vec<[f32; 2]> {
    host.bullets().iter().map(|bullet| bullet.position().to_array().map(rounded)).collect()
}

fn rounded(value: f32) -> f32 {
    (value * 10.0).round() / 10.0
}

/// All that a game can see of the bullets, to the bit.
pub fn seen(bullets: &Bullets) -> Vec<String> {
    let describe = |bullet: script_host::Bullet<'_>| {
        let motion: (Vec2, &[Vec2]) = (bullet.velocity(), bullet.trail());
        let life = (bullet.age(), bullet.is_harmless(), bullet.owner(), bullet.source());
        format!("{bullet:?} {motion:?} {life:?} {:?}", bullet.info())
    };
    bullets.iter().map(describe).chain([format!("{} emitters", bullets.emitters())]).collect()
}
