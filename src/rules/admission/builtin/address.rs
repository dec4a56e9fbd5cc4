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

/// Why programs may read a valid address or range in two ways, and how to write what Kubernetes took it for.
pub fn ambiguity(text: &str) -> Option<(&'static str, String)> {
    let (written, prefix) = text.split_once('/').map_or((text, None), |(written, prefix)| (written, Some(prefix)));
    let (address, range) = (parse_ip(written)?, Cidr::parse(text));
    if written.contains(':') && address.is_ipv4() {
        let prefix = range.map(|range| format!("/{}", range.prefix.saturating_sub(96))).unwrap_or_default();
        return Some(("an IPv4 address in the form of IPv6", format!("{address}{prefix}")));
    }
    if written.parse::<IpAddr>().is_err() || prefix.is_some_and(|prefix| prefix.len() > 1 && prefix.starts_with('0')) {
        let prefix = range.map(|range| format!("/{}", range.prefix)).unwrap_or_default();
        return Some(("a number with a leading zero", format!("{address}{prefix}")));
    }
    let Cidr { is_v4, bits, prefix } = range?;
    let network = bits & !u128::MAX.checked_shr(prefix).unwrap_or(0);
    let (start, whole): (IpAddr, _) = match is_v4 {
        true => (Ipv4Addr::from_bits((network >> 96) as u32).into(), 32),
        false => (Ipv6Addr::from_bits(network).into(), 128),
    };
    let meant = format!("{start}/{prefix} for the range, or {address}/{whole} for the one address");
    (network != bits).then_some(("a range with bits set past its prefix", meant))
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
    fn what_can_be_read_in_two_ways_is_told_from_what_cannot() {
        let meant = |text| ambiguity(text).map(|(_, meant)| meant.split(' ').next().unwrap_or_default().to_owned());
        for (text, plain) in [
            ("010.0.0.5", "10.0.0.5"),
            ("::ffff:1.2.3.4", "1.2.3.4"),
            ("10.0.0.0/08", "10.0.0.0/8"),
            ("192.168.10.5/24", "192.168.10.0/24"),
            ("2001:db8::1/32", "2001:db8::/32"),
        ] {
            assert_eq!((meant(text).as_deref(), meant(plain)), (Some(plain), None));
        }
        assert!(
            ["0.0.0.0/0", "::/0", "10.0.0.1/32", "::1/128", "2001:0DB8::/32"].iter().all(|text| meant(text).is_none())
        );
    }

    #[test]
    fn a_range_contains_only_smaller_ones_of_its_family() {
        let contains = |outer, inner| Cidr::parse(outer).unwrap().strictly_contains(Cidr::parse(inner).unwrap());
        assert!(contains("10.0.0.0/8", "10.9.0.0/16") && contains("0.0.0.0/0", "192.0.2.1/32"));
        assert!(!contains("10.0.0.0/8", "10.0.0.0/8") && !contains("10.0.0.0/8", "11.0.0.0/16"));
        assert!(!contains("::/0", "10.0.0.0/8"));
    }
}
