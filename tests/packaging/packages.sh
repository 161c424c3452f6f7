#!/usr/bin/env bash
# The tarball and the Debian packages hold all that a consumer needs, and depend on no more than they must.
source "$(dirname "$0")/support.sh"
cpack --config "$kiln_build/CPackConfig.cmake" -B "$scratch/packages"

depends() { dpkg-deb --field packages/"$1"_*.deb Depends; }
expect 'libsleef3.*libtbb12' depends kiln
expect_none 'llvm|clang|cuda|nvrtc|nvidia|-dev' depends kiln
expect 'kiln \(= .*libclang-common-19-dev.*libclang-cpp19' depends kiln-dev
expect_none 'cuda|nvrtc|nvidia' depends kiln-dev

dpkg-deb --extract packages/kiln_*.deb runtime
expect_none 'kiln-gen|include|cmake' find runtime
dpkg-deb --extract packages/kiln_*.deb root
dpkg-deb --extract packages/kiln-dev_*.deb root
mkdir kiln
tar --extract --strip-components=1 --directory=kiln --file packages/kiln-*.tar.gz
expect 'kiln-gen are identical' diff --recursive --report-identical-files kiln root/usr

configure
expect_app_works
rm -r kiln
LD_LIBRARY_PATH=$(dirname "$(find runtime -type f -name 'libkiln.so*')") expect '^42 42$' run app
