# Boots a machine in the namespaces that the test has made for it: the real systemd, journald and sshd, on throwaway
# layers over /usr and /etc. It has no disk and no network but its own loopback, and its systemd cannot write to /proc/sys.
# The current folder has the keys.
set -eu
PATH=/usr/sbin:/usr/bin
keys=$PWD
mount --make-rprivate /
mkdir root
mount -t tmpfs -o mode=755 tmpfs root
cd root
mkdir -p usr etc proc sys dev run root home opt old var/lib var/log var/tmp tmp
chmod 1777 tmp var/tmp
for name in bin sbin lib lib64; do ln -s usr/$name $name; done
for name in usr etc; do
	mkdir -p .layers/$name .layers/$name.work
	mount -t overlay overlay -o lowerdir=/$name,upperdir="$PWD/.layers/$name",workdir="$PWD/.layers/$name.work" $name
done
for name in dev run usr/local etc/systemd etc/ssh etc/sudoers.d; do mount -t tmpfs -o mode=755 tmpfs $name; done
for name in null zero full random urandom tty; do cp -a /dev/$name dev; done
mkdir dev/pts
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
mount -t proc proc proc
mount -o bind,ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mkdir -p run/sshd etc/systemd/system/multi-user.target.wants usr/local/bin
cp "$keys"/host "$keys"/user.pub etc/ssh
pivot_root . old
umount -l /old
cd /

# What would reach a registry is only noted. No agent that this machine has is there.
rm -f /usr/bin/claude /usr/bin/npm /etc/fstab /etc/environment
mv /usr/bin/bwrap /usr/bin/bwrap.absent
cat >/usr/local/bin/apt-get <<'END'
#!/bin/sh
echo "${0##*/} $*" >>/var/log/installed
case "$*" in *bubblewrap*) mv /usr/bin/bwrap.absent /usr/bin/bwrap ;; esac
case "$*" in *npm*) cp "$0" /usr/local/bin/npm ;; *claude-code*) cp /usr/bin/true /usr/local/bin/claude ;; esac
END
chmod +x /usr/local/bin/apt-get

for name in deployer guest; do useradd --create-home --no-user-group --password '*' --shell /bin/sh $name; done
usermod --password '*' --shell /bin/sh root
echo 'deployer ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/deployer
echo '127.0.0.1 localhost' >/etc/hosts
echo localhost >/etc/hostname
cat >/etc/ssh/sshd_config <<'END'
ListenAddress 127.0.0.1
HostKey /etc/ssh/host
AuthorizedKeysFile /etc/ssh/user.pub
PasswordAuthentication no
KexAlgorithms curve25519-sha256
END

cd /etc/systemd/system
printf '[Journal]\nAudit=\nReadKMsg=no\n' >../journald.conf
cp /lib/systemd/system/systemd-journald.service /lib/systemd/system/systemd-journald.socket .
for name in basic multi-user; do echo '[Unit]' >$name.target; done
printf '[Unit]\nDefaultDependencies=no\nWants=systemd-journald.service\nAfter=systemd-journald.service\n' >sysinit.target
# ProtectProc gives sshd a /proc with nothing mounted over it, which bubblewrap needs.
printf '[Service]\nType=notify\nProtectProc=invisible\nExecStart=/usr/sbin/sshd -D -e\n' >sshd.service
ln -s ../sshd.service multi-user.target.wants
exec env -i container=test SYSTEMD_UNIT_PATH=$PWD SYSTEMD_GENERATOR_PATH=/none SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/none \
	/usr/bin/setpriv --bounding-set -sys_module,-sys_time,-sys_rawio,-audit_control,-audit_read,-syslog \
	/lib/systemd/systemd --unit multi-user.target
