#!/usr/bin/env bash
# Usage: package.sh STAGE OUTPUT
# Writes a tarball and a .deb of STAGE, with the manual and all licences, into OUTPUT.
set -euo pipefail
umask 022
major=$(<"$1/PG_VERSION")
version=$(sed -n "s/^default_version = '\(.*\)'/\1/p" "$1/extension/grasp.control")
mkdir -p "$2"
output=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

name=grasp-$version-pg$major-linux-$(uname -m)
tree=$work/$name
cp -a "$1" "$tree"
strip --strip-unneeded "$tree/lib/grasp.so" "$tree/lib/grasp/grasp"
mkdir -p "$tree/doc/licenses"
cp -R README.md CHANGELOG.md LICENSE docs "$tree/doc"
cp model/README.md "$tree/doc/licenses/model.md"
cp build/runtime/LICENSE "$tree/doc/licenses/onnxruntime.txt"
cp build/runtime/ThirdPartyNotices.txt "$tree/doc/licenses/onnxruntime-third-party.txt"
python3 scripts/crate_licenses.py >"$tree/doc/licenses/rust-crates.txt"
chmod -R u=rwX,go=rX "$tree"
tar --create --gzip --file "$output/$name.tar.gz" --owner 0 --group 0 --directory "$work" "$name"

package=postgresql-$major-grasp
architecture=$(dpkg --print-architecture)
root=$work/debian/$package
DESTDIR=$root COMMAND_DIR='' PG_MAJOR=$major BINDIR=/usr/lib/postgresql/$major/bin \
    PKGLIBDIR=/usr/lib/postgresql/$major/lib SHAREDIR=/usr/share/postgresql/$major "$tree/install.sh"
mkdir -p "$root/DEBIAN" "$root/usr/share/doc"
cp -R "$tree/doc" "$root/usr/share/doc/$package"
cp packaging/debian/copyright "$root/usr/share/doc/$package"

# dpkg-shlibdeps insists on a source package. It warns of each symbol that the server itself provides.
touch "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps --warnings=0 -O "$root/usr/lib/postgresql/$major/lib"/{grasp.so,grasp/grasp,grasp/*.so})
for file in control postinst prerm; do
    sed -e "s/@MAJOR@/$major/g; s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/" \
        -e "s/@LIBRARIES@/${libraries#shlibs:Depends=}/; s/@SIZE@/$(du -sk "$root" | cut -f 1)/" \
        "packaging/debian/$file" >"$root/DEBIAN/$file"
done
chmod 755 "$root"/DEBIAN/{postinst,prerm}
dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$output/${package}_${version}_$architecture.deb" >/dev/null
ls "$output/$name.tar.gz" "$output/${package}_${version}_$architecture.deb"
