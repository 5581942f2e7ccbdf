//! The `script-host` command, which knows a game only by its project file.

fn main() -> std::process::ExitCode {
    script_host::cli::run(script_host::ScriptHost::builder(), std::env::args_os())
}
