//! The GIF: the fight in motion.

use std::collections::VecDeque;
use std::io;

use gif::{Encoder, Frame, Repeat};

use super::Picture;
use super::paint::{CAPTION, paint, tracks};
use super::scene::{Boss, Camera, Scene};
use crate::cli::exit::Failure;
use crate::sim::Sim;

const MAX_FRAMES: u64 = 10_000;
/// How many frames an enemy's track reaches back.
const TRACK_FRAMES: usize = 12;
/// Viewers slow down a frame that is shorter, in seconds.
const MIN_DELAY: f64 = 0.02;
/// Of 1 to 30. It matters only to a frame of over 256 colours.
const QUANTISER_SPEED: i32 = 20;

pub struct Film {
    camera: Camera,
    encoder: Encoder<Vec<u8>>,
    ticks_per_frame: u64,
    /// In hundredths of a second.
    delay: f64,
    ticks: u64,
    frames: u32,
    recent: VecDeque<Scene>,
}

impl Film {
    pub fn new(camera: Camera, dt: f32, ticks: u64, fps: u8, speed: f32) -> Result<Self, Failure> {
        // A whole number of ticks to each frame keeps motion even.
        let tick = f64::from(dt) / f64::from(speed);
        let wanted = (1.0 / f64::from(fps) / tick).round();
        let ticks_per_frame = wanted.max((MIN_DELAY / tick).ceil()).max(1.0) as u64;
        let frames = ticks.div_ceil(ticks_per_frame);
        if frames > MAX_FRAMES {
            return Err(Failure::Usage(format!(
                "the GIF would have {frames} frames, and the most is {MAX_FRAMES}: \
                 lower --seconds or --fps, or raise --speed"
            )));
        }
        let mut encoder = Encoder::new(Vec::new(), camera.width, camera.height + CAPTION, &[])
            .map_err(io::Error::other)?;
        encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
        let delay = ticks_per_frame as f64 * tick * 100.0;
        Ok(Self {
            camera,
            encoder,
            ticks_per_frame,
            delay,
            ticks: 0,
            frames: 0,
            recent: VecDeque::new(),
        })
    }
}

impl Picture for Film {
    fn watch(&mut self, sim: &Sim) -> io::Result<()> {
        self.ticks += 1;
        if !(self.ticks - 1).is_multiple_of(self.ticks_per_frame) {
            return Ok(());
        }
        let scene = Scene::of(sim, &self.camera, Boss::of(sim.host()));
        let tracks = tracks(self.recent.iter().chain([&scene]));
        let mut pixels = paint(&self.camera, &scene, &tracks, "", false)?.pixels.take();
        if self.recent.len() == TRACK_FRAMES {
            self.recent.pop_front();
        }
        self.recent.push_back(scene);

        let (width, height) = (self.camera.width, self.camera.height + CAPTION);
        let mut frame = Frame::from_rgba_speed(width, height, &mut pixels, QUANTISER_SPEED);
        // Rounding the running total keeps the whole film to time.
        let start_of = |frame| (f64::from(frame) * self.delay).round();
        frame.delay = (start_of(self.frames + 1) - start_of(self.frames)) as u16;
        self.frames += 1;
        self.encoder.write_frame(&frame).map_err(io::Error::other)
    }

    fn finish(self: Box<Self>) -> io::Result<(Vec<u8>, String)> {
        let contents = format!("{} frame{}", self.frames, if self.frames == 1 { "" } else { "s" });
        Ok((self.encoder.into_inner().map_err(io::Error::other)?, contents))
    }
}
