//! Options that several subcommands share.

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use grasp_core::{DEFAULT_MAX_TABLES, Device, Engine, Model, ModelSource, Request};
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum EngineName {
    Model,
    Rules,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Engine")]
pub struct EngineOptions {
    /// The rules engine matches names and terms, and loads no model
    #[arg(long, value_enum, default_value_t = EngineName::Model)]
    pub engine: EngineName,
    /// The model's folder [default: the installed one]
    #[arg(long, env = "GRASP_MODEL", value_name = "FOLDER")]
    pub model: Option<PathBuf>,
    /// The ONNX Runtime library [default: the installed one]
    #[arg(long, env = "GRASP_ONNXRUNTIME", value_name = "FILE")]
    pub onnxruntime: Option<PathBuf>,
    /// cpu, cuda or auto
    #[arg(long, default_value_t = Device::Cpu)]
    pub device: Device,
}

impl EngineOptions {
    pub fn source(&self) -> Result<ModelSource> {
        Ok(ModelSource {
            directory: self.model.clone().map_or_else(|| installed("model"), Ok)?,
            runtime: self.onnxruntime.clone().map_or_else(|| installed("libonnxruntime.so"), Ok)?,
            device: self.device,
        })
    }

    /// `None` for the rules engine. Pass the result to [`engine`].
    pub fn load(&self) -> Result<Option<Model>> {
        Ok(match self.engine {
            EngineName::Model => Some(Model::load(&self.source()?)?),
            EngineName::Rules => None,
        })
    }
}

pub fn engine(model: &mut Option<Model>) -> Engine<'_> {
    model.as_mut().map_or(Engine::Rules, Engine::Model)
}

/// Every install puts the runtime and a link to the model beside the real executable.
fn installed(name: &str) -> Result<PathBuf> {
    let executable = std::env::current_exe().and_then(|path| path.canonicalize());
    let path = executable.context("could not find the grasp executable")?.with_file_name(name);
    Ok(path.canonicalize().unwrap_or(path))
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "How much to keep")]
pub struct KeepOptions {
    #[arg(long, value_name = "N", allow_negative_numbers = true,
          help = format!("The most tables to keep, join tables included [default: {DEFAULT_MAX_TABLES}]"))]
    pub max_tables: Option<i32>,
    /// Also keep what scores this far below the threshold [default: the model's own]
    #[arg(long, allow_negative_numbers = true)]
    pub margin: Option<f64>,
    /// Foreign-key hops that the rules engine follows
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    pub max_depth: i32,
}

impl KeepOptions {
    pub fn request<'a>(&self, question: &'a str) -> Request<'a> {
        Request {
            max_tables: self.max_tables.unwrap_or(DEFAULT_MAX_TABLES),
            margin: self.margin,
            max_depth: self.max_depth,
            ..Request::new(question)
        }
    }
}
