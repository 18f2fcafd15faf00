#!/usr/bin/env bash
# Makes BUILD/hacoo_VERSION_ARCH.deb from a finished build. It needs no root.
set -euo pipefail
umask 022
build=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
root=debian/hacoo

DESTDIR=$work/$root cmake --install "$build" --prefix /usr --strip >/dev/null
install -D -m 644 -t $root/lib/systemd/system "$here"/../*.service
install -D -m 600 "$here/../hacoo.env" $root/etc/hacoo/hacoo.env
install -D -m 644 "$here/../../LICENSE" $root/usr/share/doc/hacoo/copyright
install -D "$here/postinst.sh" $root/DEBIAN/postinst
install -D "$here/prerm.sh" $root/DEBIAN/prerm
echo /etc/hacoo/hacoo.env >$root/DEBIAN/conffiles
mv $root/usr/share/zsh/{site-functions,vendor-completions}
mkdir -p $root/usr/lib/python3/dist-packages
ln -s ../../hacoo/sdk/python/hacoo $root/usr/lib/python3/dist-packages/hacoo
gzip -9n $root/usr/share/man/man1/hacoo.1

touch debian/control
libraries=$(dpkg-shlibdeps -O --warnings=0 $root/usr/lib/hacoo/{hacoo,hacoo-keeper,libhacoo.so.0})
version=$("$build/hacoo" --version)
cat >$root/DEBIAN/control <<CONTROL
Package: hacoo
Version: ${version#hacoo }
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-hacoo maintainers} <${DEBEMAIL:-root@localhost}>
Section: electronics
Priority: optional
Installed-Size: $(du -sk $root | cut -f1)
Depends: ${libraries#shlibs:Depends=}, libcurl4, bubblewrap, tcl, passwd
Recommends: make, python3, yosys, opensta, qflow-tech-osu018
Description: control plane between AI agents and chip-design tools
 hacoo keeps EDA tools open in sandboxes, lets agents and engineers call them
 through one checked, audited API, and turns their output into verdicts.
CONTROL
dpkg-deb --root-owner-group -Zgzip --build $root "$build"
