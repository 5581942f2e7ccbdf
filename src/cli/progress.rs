//! The progress bar of a long run, and output that keeps clear of it.

use std::cell::RefCell;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// A run that is over by then shows no bar.
const DELAY: Duration = Duration::from_millis(500);
const TEMPLATE: &str = "{wide_bar} {human_pos}/{human_len} ticks, {eta} left";

thread_local! {
    /// There is one terminal, and a warning may come from anywhere.
    static BAR: RefCell<Option<ProgressBar>> = const { RefCell::new(None) };
}

/// Counts ticks on standard error, and wipes the bar when it is dropped.
pub struct Progress {
    ticks: u64,
    /// None if no bar is to be shown.
    started: Option<Instant>,
}

impl Progress {
    pub fn new(ticks: u64) -> Self {
        Self { ticks, started: (io::stderr().is_terminal() && !is_piped()).then(Instant::now) }
    }

    pub fn reach(&self, tick: u64) {
        if self.started.is_some_and(|started| started.elapsed() >= DELAY) {
            BAR.with_borrow_mut(|bar| bar.get_or_insert_with(|| self.bar(tick)).set_position(tick));
        }
    }

    fn bar(&self, tick: u64) -> ProgressBar {
        let style = ProgressStyle::with_template(TEMPLATE);
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(self.ticks).with_style(style).with_position(tick);
        bar.reset_eta();
        bar
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = BAR.take() {
            bar.finish_and_clear();
        }
    }
}

/// Whether another program reads the output, as it would print over the bar.
fn is_piped() -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::FileTypeExt;
        std::fs::metadata("/dev/stdout").is_ok_and(|found| found.file_type().is_fifo())
    }
    #[cfg(not(unix))]
    false
}

/// Runs `print` with the bar off the screen. It must print whole lines.
pub fn suspend<R>(print: impl FnOnce() -> R) -> R {
    match BAR.with_borrow(Clone::clone) {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

/// Output for the terminal that the bar is on: whole lines, as they come.
pub struct AboveBar<W> {
    out: W,
    pending: Vec<u8>,
}

impl<W: Write> AboveBar<W> {
    pub fn new(out: W) -> Self {
        Self { out, pending: Vec::new() }
    }
}

impl<W: Write> Write for AboveBar<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(bytes);
        if bytes.ends_with(b"\n") {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let pending = std::mem::take(&mut self.pending);
        suspend(|| self.out.write_all(&pending).and_then(|()| self.out.flush()))
    }
}
