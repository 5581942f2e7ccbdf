//! Plain data that every other module uses, and small helpers for it.

pub(crate) mod bullet;
pub(crate) mod degrees;
pub(crate) mod digest;
pub(crate) mod easing;
pub(crate) mod entity;
pub(crate) mod envelope;
pub(crate) mod error;
pub(crate) mod event;
pub(crate) mod fault;
pub(crate) mod json;
pub(crate) mod limits;
pub(crate) mod name;
pub(crate) mod player;
pub(crate) mod pool;
pub(crate) mod suggest;
pub mod text;
