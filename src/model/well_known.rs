//! What the documentation of common images and storage drivers says that they need or cannot do.

pub enum Need {
    /// It writes to these folders as it starts.
    Writable(&'static [&'static str]),
    /// Those folders belong to root, or to this user.
    Owner(i64),
    /// It exits unless one of these variables is set, or the same with `_FILE`.
    Variable(&'static [&'static str]),
    /// Its data folder must be empty at first, which the root of a block volume is not: it holds `lost+found`.
    EmptyFolder { path: &'static str, variable: &'static str },
}

pub struct KnownImage {
    /// Of a Docker official image.
    pub name: &'static str,
    /// A mount here may replace the configuration from which the needs follow.
    pub configuration: &'static [&'static str],
    pub needs: &'static [Need],
}

pub static IMAGES: [KnownImage; 5] = [
    KnownImage {
        name: "nginx",
        configuration: &["/etc/nginx", "/etc/nginx/nginx.conf"],
        needs: &[Need::Writable(&["/var/cache/nginx", "/run"]), Need::Owner(0)],
    },
    KnownImage {
        name: "httpd",
        configuration: &["/usr/local/apache2/conf", "/usr/local/apache2/conf/httpd.conf"],
        needs: &[Need::Writable(&["/usr/local/apache2/logs"]), Need::Owner(0)],
    },
    KnownImage {
        name: "postgres",
        configuration: &[],
        needs: &[
            Need::Writable(&["/run/postgresql"]),
            Need::Variable(&["POSTGRES_PASSWORD", "POSTGRES_HOST_AUTH_METHOD"]),
            Need::EmptyFolder { path: "/var/lib/postgresql/data", variable: "PGDATA" },
        ],
    },
    KnownImage {
        name: "mysql",
        configuration: &["/etc/my.cnf", "/etc/mysql", "/etc/mysql/conf.d"],
        needs: &[
            Need::Writable(&["/run/mysqld"]),
            Need::Variable(&["MYSQL_ROOT_PASSWORD", "MYSQL_ALLOW_EMPTY_PASSWORD", "MYSQL_RANDOM_ROOT_PASSWORD"]),
        ],
    },
    KnownImage {
        name: "mariadb",
        configuration: &["/etc/mysql", "/etc/mysql/conf.d"],
        needs: &[
            Need::Writable(&["/run/mysqld"]),
            Need::Variable(&[
                "MARIADB_ROOT_PASSWORD",
                "MARIADB_ROOT_PASSWORD_HASH",
                "MARIADB_ALLOW_EMPTY_ROOT_PASSWORD",
                "MARIADB_RANDOM_ROOT_PASSWORD",
                "MYSQL_ROOT_PASSWORD",
                "MYSQL_ALLOW_EMPTY_PASSWORD",
                "MYSQL_RANDOM_ROOT_PASSWORD",
            ]),
        ],
    },
];

/// The sysctls that a kubelet and Pod Security allow by default, each with the minor version from which they do.
pub const SAFE_SYSCTLS: [(&str, u8); 14] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
    ("net.ipv4.tcp_notsent_lowat", 37),
];

/// Drivers that put a file system of one Node on a disk, with the classes that their cloud installs. A driver's name may
/// have a prefix, as Rook gives it.
static BLOCK_DRIVERS: [(&str, &[&str]); 13] = [
    ("ebs.csi.aws.com", &["gp2", "gp3"]),
    ("ebs.csi.eks.amazonaws.com", &[]),
    ("kubernetes.io/aws-ebs", &[]),
    ("pd.csi.storage.gke.io", &["standard-rwo", "premium-rwo"]),
    ("kubernetes.io/gce-pd", &[]),
    ("disk.csi.azure.com", &["managed-csi", "managed-csi-premium", "managed-premium"]),
    ("kubernetes.io/azure-disk", &[]),
    ("cinder.csi.openstack.org", &[]),
    ("csi.hetzner.cloud", &["hcloud-volumes"]),
    ("dobs.csi.digitalocean.com", &["do-block-storage"]),
    ("linodebs.csi.linode.com", &["linode-block-storage", "linode-block-storage-retain"]),
    ("rbd.csi.ceph.com", &[]),
    ("topolvm.io", &[]),
];

pub fn is_block_driver(provisioner: &str) -> bool {
    BLOCK_DRIVERS.iter().any(|(driver, _)| provisioner.ends_with(driver))
}

/// The driver that a class of this name usually has, if that is one of disks.
pub fn usual_block_driver(class: &str) -> Option<&'static str> {
    BLOCK_DRIVERS.iter().find(|(_, classes)| classes.contains(&class)).map(|(driver, _)| *driver)
}

/// Without these a container has no programs or libraries.
pub const PROGRAM_FOLDERS: [&str; 5] = ["/bin", "/lib", "/usr", "/usr/bin", "/usr/lib"];

/// Whether this is a directory wherever it exists, in an image or on a Node.
pub fn is_usual_folder(path: &str) -> bool {
    matches!(path, "/dev" | "/etc" | "/home" | "/mnt" | "/opt" | "/proc" | "/root" | "/run" | "/srv" | "/sys" | "/tmp")
        || matches!(path, "/var" | "/var/lib" | "/var/log" | "/var/run" | "/var/tmp" | "/usr/local" | "/usr/local/bin")
        || matches!(path, "/etc/ssl" | "/etc/ssl/certs" | "/lib/modules" | "/var/lib/kubelet" | "/var/log/pods")
        || matches!(path, "/etc/nginx" | "/etc/nginx/conf.d" | "/usr/share/nginx/html" | "/etc/mysql/conf.d")
        || path == "/docker-entrypoint-initdb.d"
        || PROGRAM_FOLDERS.contains(&path)
}

/// Whether this is a file wherever it exists.
pub fn is_usual_file(path: &str) -> bool {
    matches!(path, "/etc/hosts" | "/etc/hostname" | "/etc/resolv.conf" | "/etc/passwd" | "/etc/group")
        || matches!(path, "/etc/localtime" | "/etc/machine-id" | "/etc/os-release" | "/etc/nsswitch.conf")
        || matches!(path, "/etc/nginx/nginx.conf" | "/etc/nginx/conf.d/default.conf" | "/etc/my.cnf")
        || path == "/etc/ssl/certs/ca-certificates.crt"
}
