//! ONNX Runtime: loaded once per process, and run on the calling thread alone.

use super::files::{self, ModelFiles};
use crate::{Error, Result};
use ndarray::{ArrayD, ArrayViewD};
use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::builder::GraphOptimizationLevel;
use ort::session::{Session, SessionInputValue};
use ort::value::TensorRef;
use serde::Serialize;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Mutex;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    #[default]
    Cpu,
    Cuda,
    /// CUDA if it works, else the CPU.
    Auto,
}

impl Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = [Self::Cpu, Self::Cuda, Self::Auto].into_iter().find(|device| device.to_string() == name);
        known.ok_or_else(|| Error::OutOfRange {
            name: "device",
            value: name.into(),
            expected: "cpu, cuda or auto".into(),
        })
    }
}

pub struct Runtime {
    environment: Environment,
    pub library: PathBuf,
}

impl Runtime {
    /// The process keeps the first library that loads.
    pub fn load(library: &Path) -> Result<&'static Self> {
        static LOADED: Mutex<Option<&'static Runtime>> = Mutex::new(None);
        let failed =
            |cause: &dyn Display| Error::Runtime { path: library.to_owned(), cause: cause.to_string() };
        check_whole_library(library).map_err(|cause| failed(&cause))?;
        let mut loaded = LOADED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some(runtime) = *loaded {
            return Ok(runtime);
        }
        // SAFETY: a backend has one thread, and the command loads the model before it starts others.
        unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") };
        let builder = ort::init_from(library).map_err(|cause| failed(&cause))?;
        let environment = builder.with_telemetry(false).build().map_err(|cause| failed(&cause))?;
        // Errors are returned; logged, they would reach the server's log in colour.
        environment.set_log_level(LogLevel::Fatal);
        Ok(*loaded.insert(Box::leak(Box::new(Self { environment, library: library.to_owned() }))))
    }

    /// Opens `name.onnx`, whose weights in `name.weights` are mapped, and so shared between processes.
    pub fn open(&self, files: &mut ModelFiles, name: &str) -> Result<Network> {
        let graph = format!("{name}.onnx");
        files.checked(&graph)?;
        files.checked(&format!("{name}.weights"))?;
        let path = files.path(&graph);
        self.session(&path, false).map_err(|cause| files::damaged(&path, cause))
    }

    /// Opens the float copy that `make install-cuda` derives.
    pub fn open_on_gpu(&self, files: &ModelFiles, name: &str) -> Result<Network> {
        let path = files.path(&format!("{name}.float.onnx"));
        files::open_regular(&path).map_err(|cause| Error::Device(format!("{}: {cause}", path.display())))?;
        self.session(&path, true).map_err(|cause| Error::Device(cause.to_string()))
    }

    fn session(&self, path: &Path, on_gpu: bool) -> ort::Result<Network> {
        let mut builder = Session::builder(&self.environment)?
            .with_intra_threads(1)?
            .with_inter_threads(1)?
            .with_log_level(LogLevel::Fatal)?
            .with_optimization_level(GraphOptimizationLevel::Level2)?
            // Packed weights would be a private copy in every backend.
            .with_prepacking(false)?
            // A plan is kept for every input shape, and shapes rarely repeat.
            .with_memory_pattern(false)?;
        let provider = match on_gpu {
            true => ort::ep::CUDA::default().with_tf32(false).build(),
            // Each network's arena would keep its own peak for ever.
            false => ort::ep::CPU::default().with_arena_allocator(false).build(),
        };
        builder = builder.with_execution_providers([provider.error_on_failure()])?;
        builder.commit_from_file(path).map(Network)
    }
}

/// The loader maps a library without checking its length, and the process dies on the first read past it.
fn check_whole_library(path: &Path) -> std::result::Result<(), Box<dyn std::error::Error>> {
    let bytes = files::map(&files::open_regular(path)?)?;
    let library = elf::ElfBytes::<elf::endian::AnyEndian>::minimal_parse(&bytes)
        .map_err(|cause| format!("it is cut short or is not a shared library ({cause})"))?;
    for segment in library.segments().into_iter().flatten() {
        library.segment_data(&segment).map_err(|_| "it is cut short")?;
    }
    Ok(())
}

pub enum Input<'a> {
    Float(ArrayViewD<'a, f32>),
    Index(ArrayViewD<'a, i32>),
}

pub struct Network(Session);

impl Network {
    /// Inputs that the network does not take are passed over, since an ablation may need fewer.
    pub fn run<const N: usize>(
        &mut self,
        inputs: Vec<(&str, Input)>,
        outputs: [&str; N],
    ) -> Result<[ArrayD<f32>; N]> {
        let failed = |cause: ort::Error| Error::Inference(cause.to_string());
        let mut values: Vec<(&str, SessionInputValue)> = Vec::new();
        for (name, input) in
            inputs.into_iter().filter(|(name, _)| self.0.inputs().iter().any(|taken| taken.name() == *name))
        {
            values.push((
                name,
                match input {
                    Input::Float(array) => TensorRef::from_array_view(array).map_err(failed)?.into(),
                    Input::Index(array) => TensorRef::from_array_view(array).map_err(failed)?.into(),
                },
            ));
        }
        let results = self.0.run(values).map_err(failed)?;
        let mut arrays = std::array::from_fn(|_| ArrayD::default(vec![0]));
        for (array, name) in arrays.iter_mut().zip(outputs) {
            let value =
                results.get(name).ok_or_else(|| Error::Inference(format!("it has no output \"{name}\"")))?;
            *array = value.try_extract_array().map_err(failed)?.to_owned();
            if !array.iter().all(|number: &f32| number.is_finite()) {
                return Err(Error::Inference(format!("its output \"{name}\" is not finite")));
            }
        }
        Ok(arrays)
    }
}
