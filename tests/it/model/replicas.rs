//! Two clients, which must have the server's public state after each message.

use script_host::serde_json::Value;
use script_host::{Delta, Error, Json, Replica, Result, ScriptHost, Snapshot};

use super::ledger::Ledger;
use super::setup::{COMPONENTS, SERVICE, SETTING, Setup};
use crate::bullets::seen;
use crate::seeded::count;

pub struct Replicas {
    early: Client,
    late: Option<Client>,
}

impl Replicas {
    pub fn new(setup: &Setup, server: &mut ScriptHost) -> Self {
        let mut early = Client::new(setup, "early replica");
        early.join(server);
        Self { early, late: None }
    }

    pub fn send_snapshot(&mut self, setup: &Setup, server: &mut ScriptHost) {
        self.late.get_or_insert_with(|| Client::new(setup, "late replica")).join(server);
    }

    pub fn send_delta(&mut self, server: &mut ScriptHost) {
        let delta = Delta::from_bytes(&server.take_delta().to_bytes()).unwrap();
        for client in std::iter::once(&mut self.early).chain(&mut self.late) {
            client.replica.apply_delta(&delta).unwrap();
            client.assert_agrees(server);
        }
    }
}

struct Client {
    name: &'static str,
    replica: Replica,
    ledger: Ledger,
}

impl Client {
    fn new(setup: &Setup, name: &'static str) -> Self {
        let replica = setup.client_builder().build_replica().unwrap();
        Self { name, replica, ledger: Ledger::for_replica(name) }
    }

    fn join(&mut self, server: &mut ScriptHost) {
        let snapshot = Snapshot::from_bytes(&server.snapshot().to_bytes()).unwrap();
        self.replica.apply_snapshot(&snapshot).unwrap();
        self.assert_agrees(server);
    }

    fn assert_agrees(&mut self, server: &mut ScriptHost) {
        let Self { name, replica, ledger } = self;
        replica.drain_events().for_each(|event| ledger.record(&event));
        let phase = |id| replica.info(id).unwrap().phase.clone();
        ledger.assert_matches(replica.states().map(|(id, _)| (id, phase(id))));

        let states: Vec<_> = server.states().collect();
        assert_eq!(replica.states().collect::<Vec<_>>(), states, "{name}: states");
        assert_eq!((replica.ticks(), replica.time()), (server.ticks(), server.time()), "{name}");
        assert_eq!(seen(replica.bullets()), seen(server.bullets()), "{name}: bullets");
        replica.bullets().iter().take(1).for_each(|_| count("bullets compared"));
        assert_eq!(replica.setting(SETTING), server.setting(SETTING), "{name}: setting");
        for (id, _) in states {
            // A replica has yet to hear of a parent that is pending.
            let parent = server.attached_to(id).filter(|&parent| replica.contains(parent));
            assert_eq!(replica.attached_to(id), parent, "{name}: parent of {id}");
            parent.inspect(|_| count("part compared"));
            assert_eq!(replica.info(id), server.info(id), "{name}: info of {id}");
            for part in COMPONENTS {
                let expected = public(server.component_data(id, part));
                expected.iter().for_each(|_| count("component compared"));
                let data = replica.component_data(id, part);
                assert_eq!(data.as_deref(), expected.as_ref(), "{name}: {part} of {id}");
            }
        }
        let expected = public(server.service_data(SERVICE));
        expected.iter().for_each(|_| count("service compared"));
        assert_eq!(replica.service_data(SERVICE).as_deref(), expected.as_ref(), "{name}: service");
    }
}

/// What a replica should have of an `_sv`, or none if the server has no such part.
fn public(data: Result<Json>) -> Option<Value> {
    match data {
        Ok(data) => Some(without_private_keys(&data)),
        Err(Error::Invalid { .. }) => None,
        Err(error) => panic!("the server cannot read an `_sv`: {error}"),
    }
}

/// The scripts start a key with `_` only at the top of an `_sv`, but controllers nest.
fn without_private_keys(data: &Value) -> Value {
    match data {
        Value::Object(fields) => (fields.iter().filter(|(key, _)| !key.starts_with('_')))
            .map(|(key, field)| (key.clone(), without_private_keys(field)))
            .collect(),
        other => other.clone(),
    }
}
