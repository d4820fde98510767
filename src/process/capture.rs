//! A command's output, of which only the start and the end are kept.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, PipeReader};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

const HEAD_BYTES: usize = 2 << 20;
const TAIL_BYTES: usize = 4 << 20;
/// A process that left the group can hold the pipe open for ever.
const DRAIN: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Output {
    /// Stdout and stderr together.
    pub bytes: Vec<u8>,
    pub is_cut: bool,
    /// Known only for a job that watches stdout.
    pub wrote_stdout: bool,
}

impl Output {
    /// Adds a later command's output, within the same bounds.
    pub fn append(&mut self, later: Self) {
        let mut kept = Kept::default();
        kept.push(&self.bytes);
        kept.push(&later.bytes);
        kept.wrote_stdout = self.wrote_stdout || later.wrote_stdout;
        *self = kept.into();
    }
}

impl From<Kept> for Output {
    fn from(kept: Kept) -> Self {
        let mut bytes = kept.head;
        if kept.dropped > 0 {
            bytes.extend(format!("\n[notyet left out {} bytes here]\n", kept.dropped).bytes());
        }
        bytes.extend(kept.tail);
        Self { bytes, is_cut: kept.dropped > 0, wrote_stdout: kept.wrote_stdout }
    }
}

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
    wrote_stdout: bool,
}

impl Kept {
    fn push(&mut self, chunk: &[u8]) {
        let (head, tail) = chunk.split_at(chunk.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend_from_slice(head);
        for piece in tail.chunks(TAIL_BYTES) {
            let excess = (self.tail.len() + piece.len()).saturating_sub(TAIL_BYTES);
            self.tail.drain(..excess);
            self.dropped += excess as u64;
            self.tail.extend(piece);
        }
    }
}

pub struct Capture {
    kept: Arc<Mutex<Kept>>,
    /// Nothing is sent: the channel closes when the last reader ends.
    reading: Sender<()>,
    all_read: Receiver<()>,
}

impl Default for Capture {
    fn default() -> Self {
        let (reading, all_read) = mpsc::channel();
        Self { kept: Arc::default(), reading, all_read }
    }
}

impl Capture {
    pub fn read(&self, reader: PipeReader, is_stdout: bool) -> io::Result<()> {
        let kept = Arc::clone(&self.kept);
        let reading = self.reading.clone();
        std::thread::Builder::new().spawn(move || {
            let _reading = reading;
            let mut reader = BufReader::with_capacity(64 << 10, reader);
            while let Ok(chunk @ [_, ..]) = reader.fill_buf() {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.push(chunk);
                kept.wrote_stdout |= is_stdout;
                reader.consume(reader.buffer().len());
            }
        })?;
        Ok(())
    }

    pub fn finish(self) -> Output {
        drop(self.reading);
        let _ = self.all_read.recv_timeout(DRAIN);
        std::mem::take(&mut *self.kept.lock().unwrap_or_else(PoisonError::into_inner)).into()
    }
}
