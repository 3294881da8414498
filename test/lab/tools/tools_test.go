package tools

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestPathFindsAnInstalledProgramAndExplainsAMissingOne(t *testing.T) {
	g := NewWithT(t)
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)

	_, err := Path("etcd")
	g.Expect(err).To(MatchError(ContainSubstring("etcd is not installed; run hack/install-tools.sh")))

	want := filepath.Join(cache, "drover", "bin", "etcd")
	g.Expect(os.MkdirAll(filepath.Dir(want), 0o755)).To(Succeed())
	g.Expect(os.WriteFile(want, nil, 0o755)).To(Succeed())
	g.Expect(Path("etcd")).To(Equal(want))
}

func TestBinDirFallsBackToTheHomeDirectory(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("HOME", "/home/someone")
	NewWithT(t).Expect(BinDir()).To(Equal("/home/someone/.cache/drover/bin"))
}
