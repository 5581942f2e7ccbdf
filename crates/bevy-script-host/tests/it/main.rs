//! The plugin in real apps with no window, linked as one binary.

mod assets;
mod bare;
mod entities;
mod game;
mod motion;
