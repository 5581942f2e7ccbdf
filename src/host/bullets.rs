//! Native bullets: reading them, firing the players' shots, and bombs.

use glam::Vec2;

use super::ScriptHost;
use crate::bullet::{Encoded, Settings};
use crate::scripting::lifecycle::bullets;
use crate::scripting::runtime::bullet_kinds;
use crate::state::recording::format::Call;
use crate::types::limits::too_deep;
use crate::{BulletKind, Bullets, EntityId, Error, Json, Result, Selector, Volley};

/// # Bullets
impl ScriptHost {
    /// The native bullets in flight, to draw.
    #[inline]
    pub fn bullets(&self) -> &Bullets {
        &self.rt.world.bullets
    }

    /// Compiles a kind of bullet, from its definition as a JSON file would have it. A string is the name of
    /// a file in `scripts/bullets`, or the path of a JSON or BulletML file.
    ///
    /// ```
    /// use script_host::{ScriptHost, Spawn, Volley, serde_json::json};
    ///
    /// let mut host = ScriptHost::builder().build()?;
    /// let crab = host.spawn(Spawn::kind("boss_crab").at([700.0, 300.0]).health(100.0).radius(40.0))?;
    ///
    /// let needle = host.bullet_kind(json!({ "sprite": "needle", "team": "player", "damage": 2 }))?;
    /// host.fire(&needle, Volley::at([600.0, 300.0]).angle(0.0).speed(900.0))?;
    /// (0..10).for_each(|_| host.tick(1.0 / 60.0));
    /// assert_eq!(host.state(crab).map(|state| state.health), Some(98.0));
    /// # Ok::<(), script_host::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::File`], with the key or the line, if it or a file that it names is missing or malformed.
    pub fn bullet_kind(&mut self, definition: impl Into<Json>) -> Result<BulletKind> {
        let (definition, nesting) = (definition.into(), self.rt.config.limits.nesting);
        if definition.nests_deeper(nesting) {
            return Err(Error::invalid("bullet kind", too_deep(nesting)));
        }
        self.record(|| Call::BulletKind(definition.clone()));
        self.rt.broken.clear();
        Ok(bullet_kinds::compile(&mut self.rt, &definition, &"bullet kind".into(), None).kind?)
    }

    /// Fires native bullets, such as a player's shots. They first move in the next step.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if one of the volley's numbers is not finite, and [`Error::Limit`] if there
    /// would be too many bullets. None of them is fired then.
    pub fn fire(&mut self, kind: &BulletKind, Volley(order): Volley) -> Result<()> {
        self.record(|| Call::Fire(Encoded(kind.clone()), order.clone().into()));
        bullets::fire_for_host(&mut self.rt, kind, order)
    }

    /// Removes the bullets that a selector picks, as a bomb does, and gives how many. If there are any,
    /// one [`Event::BulletsCancelled`](crate::Event::BulletsCancelled) has their positions.
    pub fn cancel_bullets(&mut self, Selector(filter): &Selector) -> usize {
        self.record(|| Call::CancelBullets(filter.clone()));
        bullets::cancel(&mut self.rt.world, filter, None)
    }

    /// Sets the rectangle at whose edges bullets are removed, bounce or wrap. Until this is called, it is
    /// the host's [bounds](Self::set_bounds).
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a corner is NaN or `min` is beyond `max`.
    pub fn set_bullet_bounds(&mut self, min: impl Into<Vec2>, max: impl Into<Vec2>) -> Result<()> {
        let [min, max] = super::rectangle(min.into(), max.into())?.map(Vec2::into);
        self.record(|| Call::SetBulletBounds(min, max));
        self.change_settings(|old| Settings {
            bounds: Some([min, max]),
            has_own_bounds: true,
            ..old
        });
        Ok(())
    }

    /// Sets `$rank`, by which patterns grow harder. It is usually from 0 to 1, and is 0.5 at first.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it is not finite.
    pub fn set_rank(&mut self, rank: f64) -> Result<()> {
        finite("rank", rank)?;
        self.record(|| Call::SetRank(rank));
        self.change_settings(|old| Settings { rank, ..old });
        Ok(())
    }

    /// Makes every `$rand` this value, to compare a pattern with another engine's. None makes it random again.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it is not finite.
    pub fn fix_rand(&mut self, rand: Option<f64>) -> Result<()> {
        finite("rand", rand.unwrap_or_default())?;
        self.record(|| Call::FixRand(rand));
        self.change_settings(|old| Settings { rand, ..old });
        Ok(())
    }

    /// How near a player's shot must come to hit an enemy. At first it is the `radius` in its data, or 0.
    pub fn radius(&self, id: EntityId) -> Option<f32> {
        self.slot(id).ok().map(|slot| self.rt.world.entities[slot].radius)
    }

    /// Sets an enemy's [radius](Self::radius). At 0, shots pass through it.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`], or [`Error::Invalid`] if the radius is negative or not finite.
    pub fn set_radius(&mut self, id: EntityId, radius: f32) -> Result<()> {
        let slot = self.slot(id)?;
        if !(0.0..=f32::MAX).contains(&radius) {
            let reason = format!("must be a finite number, 0 or more, got {radius}");
            return Err(Error::invalid(format!("radius of entity {id}"), reason));
        }
        self.record(|| Call::SetRadius(id.to_bits(), radius));
        self.rt.world.entities[slot].radius = radius;
        Ok(())
    }

    pub(super) fn change_settings(&mut self, change: impl FnOnce(Settings) -> Settings) {
        let bullets = &mut self.rt.world.bullets;
        bullets.set_settings(change(bullets.settings()));
    }
}

fn finite(what: &str, value: f64) -> Result<()> {
    let error = || Error::invalid(what, format_args!("must be finite, got {value}"));
    value.is_finite().then_some(()).ok_or_else(error)
}
