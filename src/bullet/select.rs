//! Picking some of the bullets.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::{BulletKind, Bullets};
use crate::{BulletId, EntityId, Name, Team};

/// Picks bullets, to [cancel](crate::ScriptHost::cancel_bullets) or to [look at](Bullets::select). A bullet
/// must meet every condition that is set.
///
/// ```
/// use script_host::Selector;
///
/// let bomb = Selector::all().within([400.0, 300.0], 150.0);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Selector(pub(crate) Filter);

/// Recordings hold this, so the order of its fields is a format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Filter {
    pub bullet: Option<BulletId>,
    pub owner: Option<EntityId>,
    pub tag: Option<Name>,
    /// A kind's identity.
    pub kind: Option<u64>,
    pub circle: Option<([f32; 2], f32)>,
    pub is_players: bool,
    /// Whether a cancel takes emitters and immune bullets too.
    pub force: bool,
}

impl Selector {
    /// All of the enemies' bullets. Emitters are picked only by tag or kind, and in a cancel by owner or
    /// by force too.
    pub fn all() -> Self {
        Self::default()
    }

    /// One bullet, of either team.
    pub fn bullet(id: BulletId) -> Self {
        Self(Filter { bullet: Some(id), ..Filter::default() })
    }

    /// Only those that this entity fired, or that its bullets did.
    pub fn owner(self, owner: EntityId) -> Self {
        Self(Filter { owner: Some(owner), ..self.0 })
    }

    /// Only those whose kind has this tag.
    pub fn tag(self, tag: impl Into<Name>) -> Self {
        Self(Filter { tag: Some(tag.into()), ..self.0 })
    }

    /// Only those of this kind.
    pub fn kind(self, kind: &BulletKind) -> Self {
        Self(Filter { kind: Some(kind.root().identity), ..self.0 })
    }

    /// Only those that reach into this circle, with any part.
    pub fn within(self, centre: impl Into<Vec2>, radius: f32) -> Self {
        Self(Filter { circle: Some((centre.into().into(), radius)), ..self.0 })
    }

    /// Those of this team, in place of the enemies'.
    pub fn team(self, team: Team) -> Self {
        Self(Filter { is_players: team == Team::Player, ..self.0 })
    }

    /// Has a cancel take emitters and the bullets that are immune, too.
    pub fn force(self) -> Self {
        Self(Filter { force: true, ..self.0 })
    }
}

impl Bullets {
    /// The rows that a filter picks, oldest first.
    pub(super) fn rows_of(&self, filter: &Filter, is_cancel: bool) -> impl Iterator<Item = usize> {
        let one = filter.bullet.and_then(|id| self.rows.find(id));
        let all = filter.bullet.is_none().then(|| self.rows.iter());
        let picks_emitters = filter.tag.is_some()
            || filter.kind.is_some()
            || (is_cancel && (filter.owner.is_some() || filter.force));
        one.into_iter().chain(all.into_iter().flatten()).filter(move |&row| {
            let kind = self.library.kind(self.rows.kinds[row]);
            (kind.is_players == filter.is_players || filter.bullet.is_some())
                && (picks_emitters || !kind.is_emitter)
                && (!is_cancel || filter.force || !kind.is_immune)
                && filter.kind.is_none_or(|identity| identity == kind.identity)
                && filter.tag.as_ref().is_none_or(|tag| kind.tag.as_ref() == Some(tag))
                && filter.owner.is_none_or(|owner| self.rows.records[row].owner == Some(owner))
                && filter
                    .circle
                    .is_none_or(|(centre, radius)| self.overlaps(row, centre.into(), radius))
        })
    }

    pub(crate) fn count(&self, filter: &Filter) -> usize {
        self.rows_of(filter, false).count()
    }

    /// About how many rows and points a selector has to look at.
    pub(crate) fn weight(&self) -> usize {
        self.census.weight
    }
}
