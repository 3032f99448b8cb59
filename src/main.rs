fn main() -> std::process::ExitCode {
    syncwaves::run(std::env::args_os())
}
