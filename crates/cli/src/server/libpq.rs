//! A connection through libpq, so that every variable, password file, service and TLS setting
//! means what it means to psql. The library is loaded on first use: reading files needs none.

use anyhow::{Result, anyhow, bail};
use libloading::Library;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::null;
use std::sync::LazyLock;

const LIBRARY: &str = "libpq.so.5";
const CONNECT_SECONDS: &str = "15";

const CONNECTION_OK: c_int = 0;
const PGRES_COMMAND_OK: c_int = 1;
const PGRES_TUPLES_OK: c_int = 2;
const PG_DIAG_SQLSTATE: c_int = b'C' as c_int;
const PG_DIAG_MESSAGE_PRIMARY: c_int = b'M' as c_int;

type Handle = *mut c_void;
type Text = *const c_char;

macro_rules! functions {
    ($($name:ident: fn($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        struct Functions {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
        }

        fn load() -> Result<Functions, libloading::Error> {
            // SAFETY: the signatures are those of libpq-fe.h, and the library outlives them.
            unsafe {
                let library = Library::new(LIBRARY)?;
                Ok(Functions { $($name: *library.get(stringify!($name))?,)* _library: library })
            }
        }
    };
}

functions! {
    PQconnectdbParams: fn(*const Text, *const Text, c_int) -> Handle;
    PQstatus: fn(Handle) -> c_int;
    PQserverVersion: fn(Handle) -> c_int;
    PQerrorMessage: fn(Handle) -> Text;
    PQfinish: fn(Handle);
    PQexec: fn(Handle, Text) -> Handle;
    PQexecParams: fn(Handle, Text, c_int, *const c_uint, *const Text, *const c_int, *const c_int, c_int) -> Handle;
    PQresultStatus: fn(Handle) -> c_int;
    PQresultErrorField: fn(Handle, c_int) -> Text;
    PQntuples: fn(Handle) -> c_int;
    PQnfields: fn(Handle) -> c_int;
    PQgetisnull: fn(Handle, c_int, c_int) -> c_int;
    PQgetvalue: fn(Handle, c_int, c_int) -> Text;
    PQclear: fn(Handle);
}

static FUNCTIONS: LazyLock<Result<Functions, libloading::Error>> = LazyLock::new(load);

pub type Rows = Vec<Vec<Option<String>>>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct QueryError {
    /// Empty if the server did not answer.
    pub sqlstate: String,
    pub message: String,
}

pub struct Connection {
    pq: &'static Functions,
    handle: Handle,
}

// SAFETY: any thread may use a libpq connection, one at a time, which `&mut self` ensures.
unsafe impl Send for Connection {}

impl Connection {
    /// `conninfo` is a URL, `key=value` pairs, a database's name, or empty. Unless `name` is empty,
    /// it overrides the database.
    pub fn open_database(conninfo: &str, name: &str) -> Result<Self> {
        let pq = FUNCTIONS
            .as_ref()
            .map_err(|_| anyhow!("could not load {LIBRARY}: install PostgreSQL's client library"))?;
        let timeout = if std::env::var_os("PGCONNECT_TIMEOUT").is_some() { "" } else { CONNECT_SECONDS };
        // What `conninfo` holds overrides the settings before it.
        let keys =
            [c"connect_timeout", c"fallback_application_name", c"dbname", c"dbname", c"client_encoding"];
        let values = [timeout, "grasp", conninfo, name, "UTF8"]
            .into_iter()
            .map(c_string)
            .collect::<Result<Vec<_>, _>>()?;
        let keys: Vec<Text> = keys.iter().map(|key| key.as_ptr()).chain([null()]).collect();
        let pointers: Vec<Text> = values.iter().map(|value| value.as_ptr()).chain([null()]).collect();
        let connection =
            Self { pq, handle: unsafe { (pq.PQconnectdbParams)(keys.as_ptr(), pointers.as_ptr(), 1) } };
        if !connection.is_open() {
            bail!(connection.last_error());
        }
        Ok(connection)
    }

    pub fn is_open(&self) -> bool {
        unsafe { (self.pq.PQstatus)(self.handle) == CONNECTION_OK }
    }

    pub fn major_version(&self) -> i32 {
        unsafe { (self.pq.PQserverVersion)(self.handle) / 10_000 }
    }

    /// Runs any number of statements.
    pub fn execute(&mut self, sql: &str) -> Result<(), QueryError> {
        self.finish(unsafe { (self.pq.PQexec)(self.handle, c_string(sql)?.as_ptr()) }).map(drop)
    }

    /// Runs one statement. Parameters and cells are text.
    pub fn query(&mut self, sql: &str, parameters: &[Option<&str>]) -> Result<Rows, QueryError> {
        let (sql, count) = (c_string(sql)?, parameters.len() as c_int);
        let values =
            parameters.iter().map(|value| value.map(c_string).transpose()).collect::<Result<Vec<_>, _>>()?;
        let pointers: Vec<Text> =
            values.iter().map(|value| value.as_deref().map_or(null(), CStr::as_ptr)).collect();
        self.finish(unsafe {
            (self.pq.PQexecParams)(
                self.handle,
                sql.as_ptr(),
                count,
                null(),
                pointers.as_ptr(),
                null(),
                null(),
                0,
            )
        })
    }

    /// Copies a result and frees it. libpq treats a null one as a failure.
    fn finish(&self, result: Handle) -> Result<Rows, QueryError> {
        let pq = self.pq;
        unsafe {
            let cell = |row, column| match (pq.PQgetisnull)(result, row, column) {
                0 => copy((pq.PQgetvalue)(result, row, column)),
                _ => None,
            };
            let row = |row| (0..(pq.PQnfields)(result)).map(|column| cell(row, column)).collect();
            let field = |code| copy((pq.PQresultErrorField)(result, code));
            let outcome = match (pq.PQresultStatus)(result) {
                PGRES_COMMAND_OK | PGRES_TUPLES_OK => Ok((0..(pq.PQntuples)(result)).map(row).collect()),
                _ => Err(QueryError {
                    sqlstate: field(PG_DIAG_SQLSTATE).unwrap_or_default(),
                    message: field(PG_DIAG_MESSAGE_PRIMARY).unwrap_or_else(|| self.last_error()),
                }),
            };
            (pq.PQclear)(result);
            outcome
        }
    }

    fn last_error(&self) -> String {
        unsafe { copy((self.pq.PQerrorMessage)(self.handle)) }.unwrap_or_default().trim_end().into()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        unsafe { (self.pq.PQfinish)(self.handle) }
    }
}

fn c_string(text: &str) -> Result<CString, QueryError> {
    CString::new(text)
        .map_err(|_| QueryError { sqlstate: "22021".into(), message: "text holds a zero byte".into() })
}

/// # Safety
/// `text` is null or a C string.
unsafe fn copy(text: Text) -> Option<String> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}
