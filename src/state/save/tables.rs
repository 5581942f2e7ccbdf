//! The values that a save writes once, and that its records refer to by index.

use std::sync::Arc;

use glam::Vec2;

use super::convert::{Convert, read_json, to_live, to_saved};
use super::format::SharedJson;
use super::{ENVELOPE, format};
use crate::content::level::Observers;
use crate::pattern::Waypoints;
use crate::types::pool::Pool;
use crate::{Json, Name, Result};

/// A save's shared values. Writing fills the pools, and loading reads the lists.
///
/// An index that is out of range reads as an empty value, as one into a graph reads as nil.
#[derive(Default)]
pub(super) struct Tables {
    json_pool: Pool<Json, SharedJson>,
    name_pool: Pool<Name, String>,
    name_list_pool: Pool<Arc<[Name]>, Vec<format::NameRef>>,
    route_pool: Pool<Waypoints, Vec<format::Point>>,
    jsons: Vec<Json>,
    names: Vec<Name>,
    name_lists: Vec<Arc<[Name]>>,
    routes: Vec<Waypoints>,
}

impl Tables {
    /// The saved form of a live value. What it may share with others goes into the tables.
    pub fn save<L: Convert<S, Self>, S>(&mut self, live: &L) -> S {
        live.save(self)
    }

    /// The inverse of [`save`](Self::save).
    pub fn load<L: Convert<S, Self>, S>(&self, saved: &S) -> L {
        L::load(saved, self)
    }

    pub fn into_saved(self) -> format::Shared {
        format::Shared {
            jsons: self.json_pool.entries,
            names: self.name_pool.entries,
            name_lists: self.name_list_pool.entries,
            routes: self.route_pool.entries,
        }
    }

    pub fn from_saved(
        format::Shared { jsons, names, name_lists, routes }: format::Shared,
    ) -> Result<Self> {
        let route = |points: Vec<format::Point>| points.into_iter().map(Vec2::from).collect();
        let mut tables = Self {
            names: names.into_iter().map(Name::from).collect(),
            routes: routes.into_iter().map(route).collect(),
            ..Self::default()
        };
        tables.name_lists = name_lists.iter().map(|list| Vec::load(list, &tables).into()).collect();
        for json in jsons {
            let json = match json {
                SharedJson::Plain(tokens) => read_json(&tokens),
                SharedJson::Layered(layers) => {
                    Json::from_layers(layers.iter().map(|layer| tables.jsons.get(layer.0)))
                }
            };
            let json = json.ok_or_else(|| ENVELOPE.error("it is malformed: a value is no JSON"))?;
            tables.jsons.push(json);
        }
        Ok(tables)
    }
}

fn add_json(pool: &mut Pool<Json, SharedJson>, json: &Json) -> format::JsonRef {
    format::JsonRef(pool.add(json, json.address(), |pool| match json.layers() {
        [] | [_] => SharedJson::Plain(to_saved(json)),
        layers => SharedJson::Layered(layers.iter().map(|layer| add_json(pool, layer)).collect()),
    }))
}

impl Convert<format::JsonRef, Tables> for Json {
    fn save(&self, tables: &mut Tables) -> format::JsonRef {
        add_json(&mut tables.json_pool, self)
    }

    fn load(saved: &format::JsonRef, tables: &Tables) -> Self {
        tables.jsons.get(saved.0).cloned().unwrap_or_default()
    }
}

fn add_name(pool: &mut Pool<Name, String>, name: &Name) -> format::NameRef {
    format::NameRef(pool.add(name, name.as_ptr().addr(), |_| to_saved(name)))
}

impl Convert<format::NameRef, Tables> for Name {
    fn save(&self, tables: &mut Tables) -> format::NameRef {
        add_name(&mut tables.name_pool, self)
    }

    fn load(saved: &format::NameRef, tables: &Tables) -> Self {
        tables.names.get(saved.0).cloned().unwrap_or_else(|| "".into())
    }
}

impl Convert<Vec<format::NameListRef>, Tables> for Observers {
    fn save(
        &self,
        Tables { name_pool, name_list_pool, .. }: &mut Tables,
    ) -> Vec<format::NameListRef> {
        let add = |list: &Arc<[Name]>| {
            let names = |_: &mut _| list.iter().map(|name| add_name(name_pool, name)).collect();
            format::NameListRef(name_list_pool.add(list, list.as_ptr().addr(), names))
        };
        self.lists.iter().map(add).collect()
    }

    fn load(saved: &Vec<format::NameListRef>, tables: &Tables) -> Self {
        let lists = saved.iter().filter_map(|list| tables.name_lists.get(list.0));
        Self { lists: lists.filter(|list| !list.is_empty()).cloned().collect() }
    }
}

impl Convert<format::Waypoints, Tables> for Waypoints {
    fn save(&self, tables: &mut Tables) -> format::Waypoints {
        let points = |_: &mut _| self.list().iter().map(Vec2::to_array).collect();
        let add = || (tables.route_pool.add(self, self.address(), points), to_saved(&self.shifts));
        format::Waypoints { route: (!self.is_empty()).then(add) }
    }

    fn load(saved: &format::Waypoints, tables: &Tables) -> Self {
        let find = |(index, shifts)| {
            tables.routes.get(index).map(|route: &Self| route.with_shifts(to_live(&shifts)))
        };
        saved.route.and_then(find).unwrap_or_default()
    }
}
