//! IP addresses and ranges, as leniently as the server reads them: a leading zero is allowed, and decimal.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::formats::is_digits;

pub fn parse_ip(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        return text.parse().ok().map(|address: Ipv6Addr| address.to_canonical());
    }
    let mut parts = text.split('.').map(|part| part.parse::<u8>().ok().filter(|_| is_digits(part)));
    let address = Ipv4Addr::new(parts.next()??, parts.next()??, parts.next()??, parts.next()??);
    parts.next().is_none().then_some(address.into())
}

/// Neither unspecified, loopback nor link-local.
pub fn is_routable(address: IpAddr) -> bool {
    let is_link_local = match address {
        IpAddr::V4(address) => address.is_link_local() || address.octets().starts_with(&[224, 0, 0]),
        IpAddr::V6(address) => address.is_unicast_link_local() || address.segments()[0] & 0xff0f == 0xff02,
    };
    !(address.is_unspecified() || address.is_loopback() || is_link_local)
}

#[derive(Clone, Copy)]
pub struct Cidr {
    is_v4: bool,
    /// The address, starting at the highest bit in both families.
    bits: u128,
    prefix: u32,
}

impl Cidr {
    pub fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/').filter(|(_, prefix)| is_digits(prefix))?;
        let (is_v4, prefix) = (!address.contains(':'), prefix.parse().ok()?);
        let bits = match parse_ip(address)? {
            IpAddr::V4(address) if is_v4 => u128::from(address.to_bits()) << 96,
            IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
            IpAddr::V6(address) => address.to_bits(),
        };
        (prefix <= if is_v4 { 32 } else { 128 }).then_some(Self { is_v4, bits, prefix })
    }

    pub fn strictly_contains(self, inner: Self) -> bool {
        self.is_v4 == inner.is_v4
            && self.prefix < inner.prefix
            && (self.bits ^ inner.bits).leading_zeros() >= self.prefix
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_may_have_leading_zeros_but_no_sign_or_port() {
        assert_eq!(parse_ip("010.0.0.1"), parse_ip("::ffff:10.0.0.1"));
        for text in ["10.0.0", "10.0.0.1.", "10.0.0.+1", "10.0.0.256", "10.0.0.1:53", "fe80::1%eth0", ""] {
            assert_eq!(parse_ip(text), None, "{text}");
        }
    }

    #[test]
    fn a_range_contains_only_smaller_ones_of_its_family() {
        let contains = |outer, inner| Cidr::parse(outer).unwrap().strictly_contains(Cidr::parse(inner).unwrap());
        assert!(contains("10.0.0.0/8", "10.9.0.0/16") && contains("0.0.0.0/0", "192.0.2.1/32"));
        assert!(!contains("10.0.0.0/8", "10.0.0.0/8") && !contains("10.0.0.0/8", "11.0.0.0/16"));
        assert!(!contains("::/0", "10.0.0.0/8"));
    }
}
