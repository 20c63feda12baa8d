//! The `grasp.*` settings.

use crate::error::SqlError;
use crate::pg::{connection_options, text};
use grasp_core::catalog::Patterns;
use grasp_core::{DEFAULT_MAX_TABLES, Device, MARGIN_RANGE, MAX_TABLES_RANGE};
use pgrx::prelude::*;
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, PostgresGucEnum};
use std::ffi::{CString, OsString, c_void};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::OnceLock;

/// The value of `grasp.margin` that stands for the model's own.
const MODEL_MARGIN: f64 = -1.0;

#[derive(Clone, Copy, PostgresGucEnum)]
enum DeviceName {
    #[name = c"cpu"]
    Cpu,
    #[name = c"cuda"]
    Cuda,
    #[name = c"auto"]
    Auto,
}

pub type TextSetting = GucSetting<Option<CString>>;

pub static MAX_TABLES: GucSetting<i32> = GucSetting::<i32>::new(DEFAULT_MAX_TABLES);
pub static MATCH_VALUES: GucSetting<bool> = GucSetting::<bool>::new(true);
pub static NOTIFY: GucSetting<bool> = GucSetting::<bool>::new(false);
static MARGIN: GucSetting<f64> = GucSetting::<f64>::new(MODEL_MARGIN);
static EXCLUDE: TextSetting = TextSetting::new(Some(c""));
static MODEL_PATH: TextSetting = TextSetting::new(Some(c""));
static ONNXRUNTIME_PATH: TextSetting = TextSetting::new(Some(c""));
static DEVICE: GucSetting<DeviceName> = GucSetting::<DeviceName>::new(DeviceName::Cpu);

static DISPLACED: OnceLock<Option<String>> = OnceLock::new();

pub fn define() {
    GucRegistry::define_int_guc(
        c"grasp.max_tables",
        c"Sets the most tables that an answer keeps.",
        c"Tables kept for a join count too.",
        &MAX_TABLES,
        *MAX_TABLES_RANGE.start(),
        *MAX_TABLES_RANGE.end(),
        GucContext::Userset,
        GucFlags::default(),
    );
    GucRegistry::define_float_guc_with_hooks(
        c"grasp.margin",
        c"Sets how far below the threshold a table or column is still kept.",
        c"-1 takes the margin that ships with the model.",
        &MARGIN,
        MODEL_MARGIN,
        *MARGIN_RANGE.end(),
        GucContext::Userset,
        GucFlags::default(),
        Some(check_margin),
        None,
        None,
    );
    GucRegistry::define_string_guc(
        c"grasp.exclude",
        c"Hides the relations that match these patterns.",
        c"A comma-separated list of table or schema.table, with the wildcards * and ?.",
        &EXCLUDE,
        GucContext::Suset,
        // The list itself names what it hides.
        GucFlags::SUPERUSER_ONLY,
    );
    GucRegistry::define_bool_guc(
        c"grasp.match_values",
        c"Lets grasp read cell values.",
        c"When off, grasp reads no data at all.",
        &MATCH_VALUES,
        GucContext::Suset,
        GucFlags::default(),
    );
    GucRegistry::define_bool_guc(
        c"grasp.notify",
        c"Sends NOTIFY grasp_schema_changed when DDL commits.",
        c"Temporary objects and prepared transactions send none.",
        &NOTIFY,
        GucContext::Suset,
        GucFlags::default(),
    );
    GucRegistry::define_string_guc(
        c"grasp.model_path",
        c"Sets the folder that holds the model.",
        c"Empty means the model that ships with grasp.",
        &MODEL_PATH,
        GucContext::Suset,
        GucFlags::default(),
    );
    GucRegistry::define_string_guc(
        c"grasp.onnxruntime_path",
        c"Sets the ONNX Runtime library.",
        c"Empty means the library that ships with grasp. A connection keeps the first one that it loads.",
        &ONNXRUNTIME_PATH,
        GucContext::Suset,
        GucFlags::default(),
    );
    GucRegistry::define_enum_guc(
        c"grasp.device",
        c"Sets where the model runs.",
        c"auto takes a CUDA device if there is one. Each connection holds its own CUDA context.",
        &DEVICE,
        GucContext::Suset,
        GucFlags::default(),
    );
}

/// Runs `define_all`, after which a misspelt `grasp.*` is an error.
pub fn register(define_all: impl FnOnce()) {
    DISPLACED.get_or_init(|| connection_options::displaced_by(define_all));
    unsafe { pg_sys::MarkGUCPrefixReserved(c"grasp".as_ptr()) }
}

/// Refuses to work in a connection that has lost one of the DBA's settings.
pub fn check_policy_stands() {
    if let Some(Some(name)) = DISPLACED.get() {
        SqlError::new(
            PgSqlErrorCode::ERRCODE_INSUFFICIENT_PRIVILEGE,
            format!("the connection option for {name} was refused"),
        )
        .detail("It is invalid, or only a superuser may set it.")
        .hint("Connect again without the option.")
        .raise()
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn check_margin(
    value: *mut f64,
    _extra: *mut *mut c_void,
    _source: pg_sys::GucSource::Type,
) -> bool {
    let margin = unsafe { *value };
    margin == MODEL_MARGIN || MARGIN_RANGE.contains(&margin)
}

pub fn margin() -> Option<f64> {
    Some(MARGIN.get()).filter(|&margin| margin != MODEL_MARGIN)
}

/// A bad list fails the call and not the `SET`: the server answers a refused value in its
/// configuration file by using the default, which hides nothing.
pub fn exclude() -> Patterns {
    text::decode(EXCLUDE.get().unwrap_or_default().as_bytes()).parse().unwrap_or_else(|cause| {
        SqlError::new(
            PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE,
            format!("grasp.exclude is invalid: {cause}"),
        )
        .hint("List patterns with commas between them, such as: audit.*, *_backup, \"Old Orders\".")
        .raise()
    })
}

pub fn model_path() -> Option<PathBuf> {
    path(&MODEL_PATH)
}

pub fn onnxruntime_path() -> Option<PathBuf> {
    path(&ONNXRUNTIME_PATH)
}

pub fn device() -> Device {
    match DEVICE.get() {
        DeviceName::Cpu => Device::Cpu,
        DeviceName::Cuda => Device::Cuda,
        DeviceName::Auto => Device::Auto,
    }
}

pub fn path(setting: &TextSetting) -> Option<PathBuf> {
    setting.get().filter(|path| !path.is_empty()).map(|path| OsString::from_vec(path.into_bytes()).into())
}
