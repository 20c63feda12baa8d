//! Everything that can go wrong in a call.

use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the question is empty")]
    EmptyQuestion,
    #[error("the question has {bytes} bytes, over the limit of {limit}")]
    QuestionTooLong { bytes: usize, limit: usize },
    #[error("{name} is out of range: {value}")]
    OutOfRange { name: &'static str, value: String, expected: String },
    #[error("could not load the model file \"{}\": {cause}", path.display())]
    Model { path: PathBuf, cause: String },
    #[error("could not load ONNX Runtime from \"{}\": {cause}", path.display())]
    Runtime { path: PathBuf, cause: String },
    #[error("could not use a CUDA device: {0}")]
    Device(String),
    #[error("the model failed: {0}")]
    Inference(String),
}

impl Error {
    /// What the user can do about it, in words that suit both SQL and the command line.
    pub fn hint(&self) -> String {
        match self {
            Self::EmptyQuestion => "Ask in plain language, such as \"total sales per region\".".into(),
            Self::QuestionTooLong { .. } => "Pass the question alone, without the rest of the prompt.".into(),
            Self::OutOfRange { expected, .. } => format!("Use {expected}."),
            Self::Model { .. } | Self::Inference(_) => {
                "Reinstall grasp or correct the model path. The rules engine needs no model.".into()
            }
            Self::Runtime { .. } => {
                "Reinstall grasp, or name an ONNX Runtime library of version 1.21 or later.".into()
            }
            Self::Device(_) => {
                "Run \"make install-cuda\" on a machine with an NVIDIA GPU, or use the cpu device.".into()
            }
        }
    }
}
