#!/bin/sh
# Runs SeaweedFS on loopback until its input ends, which happens however the process that started it ends. It takes
# eight free ports, of which the first is S3's and the second the filer's. The server's log goes to stderr.
folder=$(mktemp -d) && cd "$folder" || exit
cat >s3.json <<END
{"identities": [
    {"name": "tests", "actions": ["Admin"],
     "credentials": [{"accessKey": "dummy-key-id", "secretKey": "dummy-secret-key"}]},
    {"name": "anonymous", "actions": ["Read", "List", "Write:traces/open/*"]}
]}
END
env -i PATH="$PATH" HOME="$PWD" weed -logtostderr server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 \
    -s3 -s3.port="$1" -s3.port.grpc="$5" -s3.ip.bind=127.0.0.1 -s3.localSocket=s3.sock -s3.config=s3.json \
    -s3.port.iceberg=0 -s3.iam=false \
    -filer -filer.port="$2" -filer.port.grpc="$6" -filer.localSocket=filer.sock \
    -master.port="$3" -master.port.grpc="$7" -master.peers=none -master.telemetry=false \
    -master.volumeSizeLimitMB=1024 \
    -volume.port="$4" -volume.port.grpc="$8" -volume.max=64 -volume.minFreeSpace=0 </dev/null >&2 &
read -r _
kill -9 $!
wait
rm -f "/tmp/seaweedfs-s3-grpc-$5.sock" "/tmp/seaweedfs-filer-grpc-$6.sock" \
    "/tmp/seaweedfs-master-grpc-$7.sock" "/tmp/seaweedfs-volume-grpc-$8.sock"
rm -rf "$folder"
