//! The model that this backend has loaded.

use crate::pg::{PerBackend, paths, per_backend};
use crate::settings;
use grasp_core::{Model, ModelSource, Result};

thread_local! {
    static LOADED: PerBackend<Option<(ModelSource, Model)>> = per_backend();
}

/// The model that the settings name.
pub fn source() -> ModelSource {
    ModelSource {
        directory: settings::model_path().unwrap_or_else(paths::shipped_model),
        runtime: settings::onnxruntime_path().unwrap_or_else(paths::shipped_runtime),
        device: settings::device(),
    }
}

/// Lends the model to `work`, loading it on first use and after the settings change.
pub fn with_model<T>(work: impl FnOnce(&mut Model) -> Result<T>) -> Result<T> {
    let source = source();
    LOADED.with(|loaded| {
        let mut loaded = loaded.borrow_mut();
        let model = match loaded.take().filter(|(from, _)| *from == source) {
            Some((_, model)) => model,
            None => Model::load(&source)?,
        };
        work(&mut loaded.insert((source, model)).1)
    })
}

pub fn unload() {
    LOADED.with(|loaded| loaded.take());
}
