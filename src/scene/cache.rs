//! Lazy construction of view models.

use std::any::Any;
use std::cell::OnceCell;

use super::view::ModelResult;
use super::{VIEWS, View, ViewModel};
use crate::replay::Replay;

/// The view models of one recording, each built on first use. Every call must pass the same `replay`.
pub struct ViewCache {
    /// Indexed like [`VIEWS`].
    models: Vec<OnceCell<ModelResult>>,
}

impl Default for ViewCache {
    fn default() -> Self {
        Self { models: VIEWS.iter().map(|_| OnceCell::new()).collect() }
    }
}

impl ViewCache {
    /// Fails with a message for the user if `view` is unavailable or `replay` exceeds its limits.
    pub fn get_model(&self, view: &View, replay: &Replay) -> Result<&dyn ViewModel, &str> {
        let index = VIEWS.iter().position(|&entry| entry == view);
        let model = self.models[index.expect("`view` must be in `VIEWS`")].get_or_init(|| {
            if !(view.is_available)(replay) {
                return Err(format!("this function has no `{}` view", view.name));
            }
            (view.build_model)(replay)
        });
        match model {
            Ok(model) => Ok(model.as_ref()),
            Err(message) => Err(message),
        }
    }

    /// Like [`Self::get_model`], for a view's own module, which knows that its model is a `T`.
    pub(super) fn get_concrete_model<T: ViewModel>(
        &self,
        view: &View,
        replay: &Replay,
    ) -> Option<&T> {
        let model: &dyn Any = self.get_model(view, replay).ok()?;
        Some(model.downcast_ref().expect("the model of `view` must have type `T`"))
    }
}
