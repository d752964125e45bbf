//! Hearing a cancellation in the middle of slow work.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::pace::ROUND_SECONDS;
use super::{Progress, Run};

/// Reports progress from any thread, when a report is overdue.
pub(crate) struct Watch<'a> {
    run: &'a Run<'a>,
    /// When the last report was made, and how far the work has come.
    state: Mutex<(Instant, Progress)>,
    is_cancelled: AtomicBool,
}

impl<'a> Watch<'a> {
    /// A watch from now and from this `progress`, unless the run has no callback to hear from.
    pub(crate) fn new(run: &'a Run<'a>, progress: Progress) -> Option<Self> {
        run.progress.is_some().then(|| Self {
            run,
            state: Mutex::new((Instant::now(), progress)),
            is_cancelled: AtomicBool::new(false),
        })
    }

    /// Counts so many more `samples`, and says whether the run has been cancelled.
    pub(crate) fn poll(&self, samples: u64) -> bool {
        if let Ok(mut state) = self.state.lock() {
            state.1.done += samples;
            if !self.is_cancelled() && state.0.elapsed().as_secs_f64() > 2.0 * ROUND_SECONDS {
                let flow = self.run.report(state.1);
                self.is_cancelled.store(flow.is_break(), Ordering::Relaxed);
                state.0 = Instant::now();
            }
        }
        self.is_cancelled()
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

impl<'a> Run<'a> {
    /// The same run, for work in stages: once one is cancelled, so are the rest.
    pub(crate) fn in_stages(&self) -> Self {
        let (Some(report), is_cancelled) = (self.progress.clone(), AtomicBool::new(false)) else {
            return self.clone();
        };
        self.clone().with_progress(move |progress| {
            if !is_cancelled.load(Ordering::Relaxed) && report(progress).is_continue() {
                return std::ops::ControlFlow::Continue(());
            }
            is_cancelled.store(true, Ordering::Relaxed);
            std::ops::ControlFlow::Break(())
        })
    }

    /// A watch over preparation, which counts no samples.
    pub(crate) fn watch(&self) -> Option<Watch<'_>> {
        let cap = self.cap;
        Watch::new(self, Progress { done: 0, cap })
    }
}
