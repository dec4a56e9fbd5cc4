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
