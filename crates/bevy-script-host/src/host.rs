//! The host as a resource, and the answers to its scripts' queries.

use bevy_ecs::prelude::*;
use bevy_ecs::system::{StaticSystemParam, SystemParam, SystemParamItem};
use script_host::{Answer, ScriptHost};

use crate::entities::follow_host;

/// The host, as a resource. A call that runs Lua should go through [`Scripts`], which answers queries.
#[derive(Resource)]
pub struct Host(pub ScriptHost);

/// Answers scripts' queries from the Bevy world. `()` answers none.
pub trait Answers: Send + Sync + 'static {
    /// What the answers are read from, such as a `Query`. It must not include the [`Host`].
    type Data: SystemParam + 'static;

    /// Answers one query.
    fn answer(data: &SystemParamItem<Self::Data>, query: &script_host::Query) -> Answer;
}

impl Answers for () {
    type Data = ();

    fn answer((): &(), query: &script_host::Query) -> Answer {
        Err(format!("the game does not answer `{}`", query.name).into())
    }
}

/// The [`Host`] for a system that calls it. Such a system should run only if that resource exists.
#[derive(SystemParam)]
pub struct Scripts<'w, 's, A: Answers = ()> {
    host: ResMut<'w, Host>,
    data: StaticSystemParam<'w, 's, <A as Answers>::Data>,
    commands: Commands<'w, 's>,
}

impl<A: Answers> Scripts<'_, '_, A> {
    /// Lends the host to `body`, during which `A` answers its scripts' queries. The enemies' entities and components
    /// catch up with it when this system's commands are applied.
    pub fn with<R>(&mut self, body: impl FnOnce(&mut ScriptHost) -> R) -> R {
        self.commands.queue(follow_host);
        self.answering(body)
    }

    pub(crate) fn answering<R>(&mut self, body: impl FnOnce(&mut ScriptHost) -> R) -> R {
        let mut answer = |query: &script_host::Query| A::answer(&self.data, query);
        self.host.0.with_queries(&mut answer, body)
    }
}
