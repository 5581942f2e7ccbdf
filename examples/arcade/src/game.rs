//! One fixed step, and the way from stage to stage.

use std::collections::HashMap;

use hecs::{Entity, World};
use script_host::serde_json::json;
use script_host::{BulletKind, EntityId, ScriptHost};

use crate::effects::Screen;
use crate::model::{Controls, FIELD, Powerup, Progress, Run};
use crate::notices::Notices;
use crate::options::Options;
use crate::rewind::History;
use crate::stage::Stage;
use crate::{combat, effects, events};

pub const STEP: f32 = 1.0 / 60.0;
pub const PLAYER: u64 = 0;

/// Room outside the field for formations to enter, and for patterns to swing back.
const MARGIN: f32 = 120.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Pilot {
    Human,
    Auto,
    /// The autopilot, behind the title.
    Attract,
}

pub struct Game {
    pub host: ScriptHost,
    /// What the ship fires.
    pub shot: BulletKind,
    pub world: World,
    pub enemies: HashMap<EntityId, Entity>,
    pub boss: Option<EntityId>,
    pub stages: Vec<Stage>,
    pub run: Run,
    pub screen: Screen,
    pub notices: Notices,
    pub pilot: Pilot,
    pub paused: bool,
    pub is_rewinding: bool,
    pub history: History,
    first_stage: usize,
}

impl Game {
    pub fn new(options: &Options) -> script_host::Result<Self> {
        let mut host = ScriptHost::builder()
            .asset_dir(&options.asset_root)
            .bounds([-MARGIN; 2], FIELD + MARGIN)
            .native_bullets(true)
            .hot_reload(true)
            .build()?;
        for (name, value) in &options.settings {
            host.set_setting(name, value.clone())?;
        }
        // No margin here, so that a bullet that bounces does so at the edge of the screen.
        host.set_bullet_bounds([0.0; 2], FIELD)?;
        let shot = json!({ "team": "player", "sprite": "shot", "colour": "#ffd23f", "radius": 4, "damage": 3 });
        let stages = options.stages.iter().map(|path| Stage::load(&host, path));
        Ok(Self {
            stages: stages.collect::<Result<_, _>>()?,
            shot: host.bullet_kind(shot)?,
            host,
            world: World::new(),
            enemies: HashMap::new(),
            boss: None,
            run: Run::new(options.first_stage),
            screen: Screen::default(),
            notices: Notices::default(),
            pilot: options.pilot,
            paused: false,
            is_rewinding: false,
            history: History::new(),
            first_stage: options.first_stage,
        })
    }

    pub fn restart(&mut self) {
        self.host.clear();
        events::apply(self);
        self.forget_entities();
        self.run = Run::new(self.first_stage);
        self.paused = false;
        self.history.clear();
    }

    pub fn forget_entities(&mut self) {
        self.world.clear();
        self.enemies.clear();
        self.boss = None;
        self.notices.forget_entities();
        self.screen = Screen::default();
    }

    pub fn stage(&self) -> &Stage {
        &self.stages[self.run.stage]
    }

    pub fn powerups(&self) -> Vec<Powerup> {
        self.world.query::<&Powerup>().iter().cloned().collect()
    }

    pub fn step(&mut self, controls: Controls) {
        self.advance_stage();
        combat::fly_ship(self, controls);
        self.host.set_players([combat::player(&self.run)]);
        self.host.tick(STEP);
        combat::ram(self);
        combat::collect_powerups(self);
        events::apply(self);
        effects::age(self);
    }

    fn advance_stage(&mut self) {
        self.run.clock += STEP;
        match self.run.progress {
            Progress::Ready if self.run.clock > 1.5 => self.start_stage(),
            Progress::Cleared if self.run.clock > 5.0 => {
                if self.run.stage + 1 < self.stages.len() {
                    self.run.stage += 1;
                    self.run.enter(Progress::Ready);
                } else {
                    self.run.enter(Progress::Won);
                }
            }
            Progress::Won | Progress::Lost if self.run.clock > 10.0 => {
                if self.pilot == Pilot::Human {
                    self.pilot = Pilot::Attract;
                }
                self.restart();
            }
            _ => {}
        }
    }

    fn start_stage(&mut self) {
        let stage = &mut self.stages[self.run.stage];
        if let Err(error) = stage.refresh(&self.host) {
            self.notices.error(error.to_string());
        }
        match stage.start(&mut self.host) {
            Ok(()) => self.run.enter(Progress::Fighting),
            // A script that does not load is tried again, until it is mended.
            Err(error) => {
                self.notices.error(error.to_string());
                self.run.enter(Progress::Ready);
            }
        }
    }
}
