// Package boothook keeps bootstrap data out of an instance's user data, which
// any process on the instance and anyone who may describe it can read.
//
// The data is compressed and stored in chunks in Secrets Manager or Parameter
// Store (Split, Location.Name). The user data (Render) holds only a cloud-init
// boothook that fetches the chunks into /etc/secret-userdata.txt, deletes them
// and restarts cloud-init, and an include of that file.
//
// # Image requirements
//
// The public Cluster API Ubuntu images are built for this scheme. Any other
// image needs:
//
//   - bash, coreutils, gzip and the aws CLI, version 1 or 2;
//   - a cloud-init that tolerates a missing include. It resolves includes
//     before it runs boothooks, so the file is absent on the first reading;
//     the feature ERROR_ON_USER_DATA_FAILURE must be off;
//   - the systemd unit cloud-init.service, so that the network stage can be
//     restarted, or a data source that reads the file after running the boothook.
//
// The instance profile must allow secretsmanager:GetSecretValue and
// secretsmanager:DeleteSecret, or ssm:GetParameter and ssm:DeleteParameter.
package boothook
