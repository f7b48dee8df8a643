//! A kira backend for the system's default output device. Kira's own backend is not used, because
//! it fails if there is no device at startup, never reopens a lost device, and supports only `f32`
//! samples.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{Device, Error, ErrorKind, FromSample, SampleFormat, SizedSample, Stream, StreamConfig};
use kira::backend::cpal::cpal;
use kira::backend::{Backend, Renderer};

/// The interval between checks of the device, and between attempts to open one.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// The sample rate in hertz until a device is open.
const INITIAL_SAMPLE_RATE: u32 = 48_000;

type ResultSender = Option<Sender<Result<(), String>>>;

/// Plays on the current default device. It sends the result of each attempt to open a device to
/// `result_sender`, which kira passes in as the backend's settings.
pub(crate) struct DefaultDeviceBackend {
    result_sender: ResultSender,
    /// Dropping this stops the thread that owns the stream.
    stop_sender: Option<Sender<()>>,
}

impl Backend for DefaultDeviceBackend {
    type Settings = ResultSender;
    type Error = std::io::Error;

    fn setup(result_sender: Self::Settings, _: usize) -> Result<(Self, u32), Self::Error> {
        Ok((Self { result_sender, stop_sender: None }, INITIAL_SAMPLE_RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Self::Error> {
        let (result_sender, (stop_sender, stop_receiver)) = (self.result_sender.take(), channel());
        self.stop_sender = Some(stop_sender);
        let thread = std::thread::Builder::new().name("audio device".to_owned());
        thread.spawn(move || supervise_stream(renderer, &result_sender, &stop_receiver)).map(drop)
    }
}

/// Keeps a stream open on the default device, until `stop_receiver` is disconnected.
fn supervise_stream(
    renderer: Renderer,
    result_sender: &ResultSender,
    stop_receiver: &Receiver<()>,
) {
    let renderer = Arc::new(Mutex::new(renderer));
    let mut open_stream: Option<DeviceStream> = None;
    loop {
        // Without an error handler, ALSA would print several lines on stderr for each failed
        // attempt.
        #[cfg(target_os = "linux")]
        drop(alsa::Output::local_error_handler());
        open_stream.take_if(|stream| stream.is_stale());
        if open_stream.is_none() {
            let result = DeviceStream::open(&renderer).map(|stream| open_stream = Some(stream));
            if let Some(sender) = result_sender {
                _ = sender.send(result.map_err(|error| error.to_string()));
            }
        }
        if stop_receiver.recv_timeout(POLL_INTERVAL) != Err(RecvTimeoutError::Timeout) {
            return;
        }
    }
}

struct DeviceStream {
    _stream: Stream,
    device_id: Option<cpal::DeviceId>,
    has_failed: Arc<AtomicBool>,
}

impl DeviceStream {
    fn open(renderer: &Arc<Mutex<Renderer>>) -> Result<Self, Error> {
        let device =
            cpal::default_host().default_output_device().ok_or(ErrorKind::DeviceNotAvailable)?;
        let config = device.default_output_config()?;
        let build_typed_stream = match config.sample_format() {
            SampleFormat::U8 => build_stream::<u8>,
            SampleFormat::I16 => build_stream::<i16>,
            SampleFormat::U16 => build_stream::<u16>,
            SampleFormat::I24 => build_stream::<cpal::I24>,
            SampleFormat::I32 => build_stream::<i32>,
            // If the device does not support `f32` either, cpal returns the error.
            _ => build_stream::<f32>,
        };
        renderer
            .lock()
            .expect("rendering should not panic")
            .on_change_sample_rate(config.sample_rate());
        let has_failed = Arc::<AtomicBool>::default();
        let stream =
            build_typed_stream(&device, config.config(), renderer.clone(), has_failed.clone())?;
        stream.play()?;
        Ok(Self { _stream: stream, device_id: device.id().ok(), has_failed })
    }

    /// Returns whether the stream has failed, or another device has become the default.
    fn is_stale(&self) -> bool {
        let get_default_id = || cpal::default_host().default_output_device()?.id().ok();
        // On macOS the stream follows the default device, and querying that device interrupts the
        // sound, so it is not queried.
        self.has_failed.load(Ordering::Relaxed)
            || !cfg!(target_os = "macos") && get_default_id() != self.device_id
    }
}

/// Creates a stream of `Sample`s from `renderer`, which sets `has_failed` on an unrecoverable error.
fn build_stream<Sample: SizedSample + FromSample<f32>>(
    device: &Device,
    config: StreamConfig,
    renderer: Arc<Mutex<Renderer>>,
    has_failed: Arc<AtomicBool>,
) -> Result<Stream, Error> {
    let mut float_samples = Vec::new();
    let fill_buffer = move |samples: &mut [Sample], _: &_| {
        // This never blocks: `supervise_stream` takes the lock only while there is no stream.
        let mut renderer = renderer.lock().expect("rendering should not panic");
        float_samples.resize(samples.len(), 0.0);
        renderer.on_start_processing();
        renderer.process(&mut float_samples, config.channels);
        for (sample, &float_sample) in samples.iter_mut().zip(&float_samples) {
            *sample = Sample::from_sample(float_sample);
        }
    };
    let handle_error = move |error: Error| {
        use ErrorKind::{DeviceChanged, RealtimeDenied, Xrun};
        let is_recoverable = matches!(error.kind(), DeviceChanged | RealtimeDenied | Xrun);
        has_failed.fetch_or(!is_recoverable, Ordering::Relaxed);
    };
    device.build_output_stream(config, fill_buffer, handle_error, None)
}
