//! Processes that a command leaves behind on Windows. Each command runs in a job object of its
//! own, which ends every member when it is closed, and so also when we are killed.

#![expect(unsafe_code, reason = "the standard library cannot open another process")]

use std::collections::BTreeMap;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::sync::{Mutex, PoisonError};

use win32job::{ExtendedLimitInfo, Job};
use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::{ERROR_INVALID_PARAMETER, HANDLE, NTSTATUS, WAIT_OBJECT_0};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Threading::{
    OpenProcess, PEB, PROCESS_BASIC_INFORMATION, PROCESS_QUERY_INFORMATION, PROCESS_SET_QUOTA,
    PROCESS_SUSPEND_RESUME, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, PROCESS_VM_READ,
    RTL_USER_PROCESS_PARAMETERS, WaitForSingleObject,
};

use super::leftovers::{self, MOMENT, MOMENTS};

/// By the id of the command's first process.
static JOBS: Mutex<BTreeMap<u32, Job>> = Mutex::new(BTreeMap::new());

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The documented way needs the first thread's handle, which `std::process` keeps to itself.
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

struct Process(OwnedHandle);

impl Process {
    fn open(pid: u32, access: u32) -> io::Result<Self> {
        // SAFETY: it takes no pointer, and a handle that is not null is ours to close.
        let handle = unsafe { OpenProcess(access, 0, pid) };
        if handle.is_null() {
            return Err(io::Error::last_os_error());
        }
        Ok(Self(unsafe { OwnedHandle::from_raw_handle(handle) }))
    }

    fn resume(&self) -> io::Result<()> {
        // SAFETY: the handle is open.
        match unsafe { NtResumeProcess(self.0.as_raw_handle()) } {
            0.. => Ok(()),
            status => Err(io::Error::other(format!("it could not be resumed ({status:#x})"))),
        }
    }

    fn has_exited(&self) -> bool {
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(self.0.as_raw_handle(), 0) == WAIT_OBJECT_0 }
    }

    fn command_line(&self) -> Option<String> {
        let mut basic = PROCESS_BASIC_INFORMATION::default();
        let size = size_of_val(&basic) as u32;
        let handle = self.0.as_raw_handle();
        let mut block = [PEB::default()];
        let mut parameters = [RTL_USER_PROCESS_PARAMETERS::default()];
        // SAFETY: the first buffer has its class's type and size. All hold only numbers and
        // addresses, and those addresses are never followed in this process.
        unsafe {
            let buffer = (&raw mut basic).cast();
            if NtQueryInformationProcess(handle, ProcessBasicInformation, buffer, size, &mut 0) < 0
            {
                return None;
            }
            self.read(basic.PebBaseAddress, &mut block)?;
            self.read(block[0].ProcessParameters, &mut parameters)?;
            let line = parameters[0].CommandLine;
            let mut text = vec![0; usize::from(line.Length) / 2];
            self.read(line.Buffer, &mut text)?;
            Some(String::from_utf16_lossy(&text))
        }
    }

    /// Fills `into` from an address in that process. Any bytes must make a valid `T`.
    unsafe fn read<T>(&self, address: *const T, into: &mut [T]) -> Option<()> {
        let size = size_of_val(into);
        let handle = self.0.as_raw_handle();
        let buffer = into.as_mut_ptr().cast();
        (unsafe { ReadProcessMemory(handle, address.cast(), buffer, size, &mut 0) } != 0)
            .then_some(())
    }
}

/// Puts a command that was started suspended into a new job, and lets it run.
pub fn contain(command: &duct::Handle) -> io::Result<()> {
    let contain_one = |pid| {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let access = PROCESS_SET_QUOTA | PROCESS_TERMINATE | PROCESS_SUSPEND_RESUME;
        let process = Process::open(pid, access)?;
        job.assign_process(process.0.as_raw_handle() as isize)?;
        process.resume()?;
        JOBS.lock().unwrap_or_else(PoisonError::into_inner).insert(pid, job);
        Ok(())
    };
    // The first failure is the one to report.
    command.pids().into_iter().try_for_each(contain_one).inspect_err(|_| drop(command.kill()))
}

fn take_job(leader: u32) -> Option<Job> {
    JOBS.lock().unwrap_or_else(PoisonError::into_inner).remove(&leader)
}

pub fn end_job(leader: u32) {
    drop(take_job(leader));
}

/// Ends what is left of a job whose first process has exited. If that includes a build daemon it
/// all stays, since the daemon's workers and console are in the job too.
pub fn end_rest_of_group(leader: u32) {
    let Some(job) = take_job(leader) else {
        return;
    };
    // With no list, the whole job is ended.
    let members = || job.query_process_id_list().unwrap_or_default();
    for _ in 0..MOMENTS {
        if members().is_empty() {
            return;
        }
        std::thread::sleep(MOMENT);
    }
    let command_line = |pid: usize| {
        let process =
            Process::open(pid as u32, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ).ok()?;
        Some(process.command_line()?.replace('\\', "/").replace(".exe", ""))
    };
    let commands: Vec<String> = members().into_iter().filter_map(command_line).collect();
    let has_daemon =
        commands.iter().any(|command| leftovers::is_build_daemon(command.replace('"', "").trim()));
    if has_daemon && job.set_extended_limit_info(&ExtendedLimitInfo::new()).is_ok() {
        return;
    }
    for command in &commands {
        let program = match command.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => command.split(' ').next(),
        };
        program
            .into_iter()
            .filter(|path| !path.ends_with("conhost"))
            .for_each(leftovers::note_ended);
    }
}

/// No process can leave its job, so there are no orphans to look for.
pub fn end_adopted() {}

pub fn has_exited(pid: u32) -> bool {
    match Process::open(pid, PROCESS_SYNCHRONIZE) {
        Ok(process) => process.has_exited(),
        Err(error) => error.raw_os_error() == Some(ERROR_INVALID_PARAMETER.cast_signed()),
    }
}
