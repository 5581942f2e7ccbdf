//! A UDP socket on loopback that behaves like a poor connection.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use ggrs::{Message, NonBlockingSocket};
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;

const LOSS_PERCENT: u32 = 10;
const LEAST_DELAY: Duration = Duration::from_millis(10);
/// Up to this many more milliseconds, so that packets also change places.
const JITTER: u32 = 12;

pub struct PoorSocket {
    socket: UdpSocket,
    dice: Pcg32,
    /// Packets that are yet to leave, each with its time and address.
    delayed: Vec<(Instant, SocketAddr, Vec<u8>)>,
}

impl PoorSocket {
    pub fn bind(seed: u64) -> io::Result<(Self, SocketAddr)> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        let address = socket.local_addr()?;
        Ok((Self { socket, dice: Pcg32::seed_from_u64(seed), delayed: Vec::new() }, address))
    }
}

impl NonBlockingSocket<SocketAddr> for PoorSocket {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        if self.dice.next_u32() % 100 >= LOSS_PERCENT {
            let delay = LEAST_DELAY + Duration::from_millis((self.dice.next_u32() % JITTER).into());
            let bytes = postcard::to_stdvec(message).expect("a message has a known length");
            self.delayed.push((Instant::now() + delay, *to, bytes));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        for (_, to, bytes) in self.delayed.extract_if(.., |(due, ..)| *due <= Instant::now()) {
            // A packet that cannot be sent is one more that is lost.
            let _ = self.socket.send_to(&bytes, to);
        }
        let (mut messages, mut buffer) = (Vec::new(), [0; 4096]);
        while let Ok((len, from)) = self.socket.recv_from(&mut buffer) {
            messages.extend(postcard::from_bytes(&buffer[..len]).map(|message| (from, message)));
        }
        messages
    }
}
