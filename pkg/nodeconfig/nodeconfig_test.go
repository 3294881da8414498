package nodeconfig

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"mime"
	"mime/multipart"
	"net/mail"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/drover/drover/api/bootstrap/v1beta2"
	eksv1 "github.com/drover/drover/api/controlplane/v1beta2"
)

var cluster = eksv1.EKSCluster{Name: "prod", Endpoint: "https://prod.example", CertificateAuthority: "Q0E=", ServiceCIDR: "10.100.0.0/16"}

// awkward returns text of the kind that breaks quoting.
func awkward(random *rand.Rand) string {
	pieces := []string{"a", " ", "'", `"`, `\`, "$(echo x)", "`echo y`", "\n", ": ", "#", "- ", "{{ x }}", "é", "\n--", "%s"}
	text := "x"
	for range random.IntN(8) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func TestBootstrapScriptGetsItsArgumentsAsText(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	for range 40 {
		docker, label := awkward(random), awkward(random)
		data, err := BootstrapScript(bootstrapv1.EKSConfigSpec{
			BootstrapCommandOverride: new(`printf '%s\0'`), DockerConfigJSON: &docker, KubeletExtraArgs: map[string]string{"node-labels": label}, UseMaxPods: new(false),
			PreBootstrapCommands: []string{"before"}, PostBootstrapCommands: []string{"after"},
		}, cluster, nil)
		var config cloudConfig
		g.Expect(errors.Join(err, yaml.UnmarshalStrict(data, &config))).To(Succeed())
		g.Expect(config.Commands).To(HaveExactElements("before", HavePrefix("printf"), "after"))
		output, err := exec.CommandContext(t.Context(), "sh", "-c", config.Commands[1]).Output()
		g.Expect(strings.Split(string(output), "\x00"), err).To(HaveExactElements(
			"prod", "--apiserver-endpoint", cluster.Endpoint, "--b64-cluster-ca", "Q0E=", "--dns-cluster-ip", "10.100.0.10",
			"--kubelet-extra-args", "--node-labels="+label, "--docker-config-json", docker, "--use-max-pods", "false", "",
		))
	}
}

func TestNodeadmDataKeepsFilesAndCommandsWhole(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(3, 4))
	binary := func(bootstrapv1.SecretKey) ([]byte, error) { return []byte{0xff, 0}, nil }
	for range 300 {
		spec := bootstrapv1.NodeadmConfigSpec{PreNodeadmCommands: []string{awkward(random)}, Containerd: &bootstrapv1.ContainerdOptions{Config: awkward(random)}}
		spec.Files = []bootstrapv1.File{{Path: "/text", Content: awkward(random)}, {Path: "/binary", ContentFrom: &bootstrapv1.SecretSource{}}}
		data, err := Nodeadm(spec, cluster, binary)
		g.Expect(Nodeadm(spec, cluster, binary)).To(Equal(data), "the same spec must not replace nodes")
		message, readErr := mail.ReadMessage(bytes.NewReader(data))
		g.Expect(errors.Join(err, readErr)).To(Succeed())
		_, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
		g.Expect(err).NotTo(HaveOccurred())
		parts := multipart.NewReader(message.Body, parameters["boundary"])
		next := func(kind string) []byte {
			part, err := parts.NextPart()
			g.Expect(part.Header.Get("Content-Type"), err).To(HavePrefix(kind))
			text, err := io.ReadAll(part)
			g.Expect(err).NotTo(HaveOccurred())
			return text
		}
		var node nodeConfig
		var cloud cloudConfig
		g.Expect(errors.Join(yaml.UnmarshalStrict(next("application/node.eks.aws"), &node), yaml.UnmarshalStrict(next("text/cloud-config"), &cloud))).To(Succeed())
		g.Expect(node.Spec).To(Equal(nodeConfigSpec{Cluster: clusterDetails{"prod", cluster.Endpoint, "Q0E=", cluster.ServiceCIDR}, Containerd: spec.Containerd}))
		g.Expect(cloud).To(Equal(cloudConfig{Commands: spec.PreNodeadmCommands, Files: []file{{Path: "/text", Content: spec.Files[0].Content}, {Path: "/binary", Encoding: "base64", Content: "/wA="}}}))
	}
}
