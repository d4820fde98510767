//! Runner output and JUnit reports.

#![no_main]

use std::path::Path;

use notyet::check::reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let dir = Path::new("/home/user/project");
    let output = reader::clean(bytes);
    reader::excerpt(&output);
    for mut reading in
        [reader::read(&output, dir)].into_iter().chain(reader::read_junit(bytes, dir))
    {
        reading.consider_command(output.lines().next().unwrap_or_default(), &output);
        assert!(reading.fully_explained().is_err() || !reading.failures.is_empty());
        assert!(reading.failures.iter().all(|failure| !failure.id.contains('\n')));
    }
});
