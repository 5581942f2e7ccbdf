//! A server and a client in two processes, over loopback TCP. The client joins in mid-fight, and the
//! renderer of the mod `bulwark` reacts there to the boss's shield.

use std::error::Error;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use script_host::sim::Sim;
use script_host::text::one_line;
use script_host::{Action, Delta, Event, HostBuilder, ScriptHost, Snapshot, Spawn};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const BOSS: &str = "bulwark:bastion";
/// Simulated seconds.
const JOIN_AT: f32 = 1.0;
const SEND_EVERY: f32 = 0.05;
const TIME_LIMIT: f64 = 120.0;
/// How long either side waits for the other.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_MESSAGE: usize = 16 << 20;

fn main() -> Result<()> {
    match env::args().nth(1) {
        Some(port) => client(port.parse()?),
        None => {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            let port = listener.local_addr()?.port();
            let mut client = Command::new(env::current_exe()?).arg(port.to_string()).spawn()?;
            // The client ends when the connection closes, for whatever reason.
            let served = server(listener);
            let status = client.wait()?;
            served?;
            status.success().then_some(()).ok_or_else(|| format!("the client: {status}").into())
        }
    }
}

/// Both sides have the same mods.
fn builder() -> HostBuilder {
    ScriptHost::builder().asset_dir(env!("CARGO_MANIFEST_DIR"))
}

fn server(listener: TcpListener) -> Result<()> {
    let mut sim = Sim::new(builder().build()?).dps(60.0);
    let boss = sim.spawn(Spawn::kind(BOSS).at([700.0, 300.0]))?;
    sim.run(JOIN_AT);

    let mut stream = accept(&listener)?;
    send(&mut stream, &sim.with_host(ScriptHost::snapshot).to_bytes())?;
    while sim.host().contains(boss) && sim.host().time() < TIME_LIMIT {
        sim.run(SEND_EVERY);
        send(&mut stream, &sim.with_host(ScriptHost::take_delta).to_bytes())?;
    }
    Ok(send(&mut stream, &[])?)
}

fn client(port: u16) -> Result<()> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let mut replica = builder().build_replica()?;
    let snapshot = receive(&mut stream)?;
    replica.apply_snapshot(&Snapshot::from_bytes(&snapshot)?)?;
    println!("{:5.2} s  joined, with a snapshot of {} bytes", replica.time(), snapshot.len());
    let (boss, _) = replica.states().next().ok_or("the boss has gone")?;

    let (mut deltas, mut bytes, mut breaks) = (0, 0, 0);
    loop {
        for event in replica.drain_events() {
            let line = match &event {
                Event::Fault(fault) => return Err(fault.to_string().into()),
                _ if event.entity() != Some(boss) => continue,
                Event::Action { action: Action::PlaySound { sound, .. }, .. } => {
                    breaks += u32::from(*sound == "shield_down");
                    format!("sound {sound}")
                }
                Event::Action { action: Action::SetSprite { name, .. }, .. } => {
                    format!("sprite {name}")
                }
                Event::Died { .. } => "the boss dies".into(),
                _ => continue,
            };
            println!("{:5.2} s  {}", replica.time(), one_line(line));
        }
        let message = receive(&mut stream)?;
        if message.is_empty() {
            break;
        }
        replica.apply_delta(&Delta::from_bytes(&message)?)?;
        (deltas, bytes) = (deltas + 1, bytes + message.len());
    }
    println!("\n{deltas} deltas, {bytes} bytes in all.");
    if breaks == 0 || replica.contains(boss) {
        return Err("the shield should have broken, and the boss died".into());
    }
    Ok(())
}

fn accept(listener: &TcpListener) -> io::Result<TcpStream> {
    listener.set_nonblocking(true)?;
    let start = Instant::now();
    let (stream, _) = loop {
        match listener.accept() {
            Err(error) if error.kind() == ErrorKind::WouldBlock && start.elapsed() < PATIENCE => {
                thread::sleep(Duration::from_millis(5));
            }
            result => break result?,
        }
    };
    stream.set_nonblocking(false)?;
    stream.set_write_timeout(Some(PATIENCE))?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// TCP keeps no boundaries, so each message follows its length. An empty one ends the game.
fn send(stream: &mut TcpStream, message: &[u8]) -> io::Result<()> {
    stream.write_all(&[&(message.len() as u32).to_le_bytes(), message].concat())
}

fn receive(stream: &mut TcpStream) -> Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_MESSAGE {
        return Err(format!("a message of {length} bytes is too long").into());
    }
    let mut message = vec![0; length];
    stream.read_exact(&mut message)?;
    Ok(message)
}
