fn main() -> std::process::ExitCode {
    notyet::cli::main()
}
