//! The threads that statements run on, and the way to stop them.

use std::sync::Arc;

use anyhow::Result;
use tokio::runtime::Runtime;

use crate::interrupt;

#[derive(Clone)]
pub(super) struct Engine {
    runtime: Arc<Runtime>,
    pub check: Arc<dyn Fn() -> Result<()> + Send + Sync>,
}

impl Engine {
    pub fn new() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
        Ok(Self { runtime: Arc::new(runtime), check: Arc::new(|| Ok(interrupt::check()?)) })
    }

    /// Fails only if the work was cancelled.
    pub fn wait_for<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.runtime.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
                (self.check)()?;
                if let Ok(done) = tokio::time::timeout(interrupt::POLL_PERIOD, &mut work).await {
                    return Ok(done);
                }
            }
        })
    }
}
