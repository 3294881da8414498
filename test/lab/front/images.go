package front

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	infrav1 "github.com/drover/drover/api/v1beta2"
)

// KeyPairName is a key pair that every region is taken to have.
const KeyPairName = "default"

// The newest Kubernetes version for which there are images, and how many minor versions before it have them too.
const (
	newestMinor, olderMinors = 34, 3
	KubernetesVersion        = "v1.34.0"
	canonicalAccount         = "099720109477"
)

// ImageID returns the ID of the newest node image for a Kubernetes version and an EC2 architecture.
func ImageID(version, architecture string) string { return idOf(nodeImage(version, 2), architecture) }

func idOf(name, architecture string) string {
	return fmt.Sprintf("ami-%x", sha256.Sum256([]byte(name+architecture)))[:21]
}

func nodeImage(version string, build int) string {
	return fmt.Sprintf("capa-ami-%s-%s-%d", infrav1.DefaultImageLookupBaseOS, version, build)
}

const ubuntuImage = "ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-server"

// Images returns the file from which moto loads the images of every region.
func Images() ([]byte, error) {
	var images []map[string]string
	add := func(name, owner string, day int) {
		for _, architecture := range []string{"x86_64", "arm64"} {
			images = append(images, map[string]string{
				"ami_id": idOf(name, architecture), "name": name, "description": name, "owner_id": owner, "public": "true", "state": "available",
				"architecture": architecture, "virtualization_type": "hvm", "hypervisor": "xen", "image_type": "machine",
				"root_device_name": "/dev/sda1", "root_device_type": "ebs", "creation_date": fmt.Sprintf("2026-01-%02dT00:00:00.000Z", day),
			})
		}
	}
	add(ubuntuImage, canonicalAccount, 1)
	for minor := newestMinor - olderMinors; minor <= newestMinor; minor++ {
		add(nodeImage(fmt.Sprintf("v1.%d.0", minor), 2), infrav1.DefaultImageLookupOrg, 2)
	}
	// An older build, which a lookup must pass over.
	add(nodeImage(KubernetesVersion, 1), infrav1.DefaultImageLookupOrg, 1)
	return json.Marshal(images)
}

// servePublicParameters answers for the parameters in which Canonical publishes its images.
func servePublicParameters(c *call, next handler) *reply {
	name := c.text("Name")
	if !c.is("ssm", "GetParameter") || !strings.HasPrefix(name, "/aws/service/canonical/ubuntu/server/24.04/stable/current/") {
		return next(c)
	}
	architecture := map[bool]string{true: "arm64", false: "x86_64"}[strings.Contains(name, "/arm64/")]
	return jsonReply(http.StatusOK, map[string]map[string]string{"Parameter": {"Name": name, "Type": "String", "Value": idOf(ubuntuImage, architecture)}})
}

// VersionOf returns the version of the kubelet on an image.
func VersionOf(imageID string) string {
	for minor := newestMinor - olderMinors; minor < newestMinor; minor++ {
		if version := fmt.Sprintf("v1.%d.0", minor); imageID == ImageID(version, "x86_64") || imageID == ImageID(version, "arm64") {
			return version
		}
	}
	return KubernetesVersion
}
