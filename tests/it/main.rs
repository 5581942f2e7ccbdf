//! Every integration test, linked as one binary.

mod allocation;
mod api;
mod assets;
mod bullets;
mod cadence;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod cli_check;
#[cfg(feature = "cli")]
mod cli_project;
#[cfg(feature = "cli")]
mod cli_render;
#[cfg(feature = "cli")]
mod cli_test;
#[cfg(feature = "cli")]
mod cli_text;
mod components;
mod counting;
mod determinism;
mod entity_table;
mod extending;
mod fight;
mod frames;
mod hostile;
mod layers;
mod level_files;
mod lifecycle;
mod limits;
mod manual;
mod modding;
mod model;
mod modules;
mod pattern;
mod programs;
mod project;
mod radiant_lua;
mod recordings;
mod reload;
mod repeatable;
mod replication;
mod rewinder;
mod rollback;
mod runaways;
mod sample_mods;
mod saved_files;
mod saves;
mod seeded;
mod stages;
mod stdlib;
mod support;
mod tasks;
mod text;
mod warden;
#[cfg(feature = "hot-reload")]
mod watcher;
