// Package kubeversion reads Kubernetes versions as people write them. EKS knows only minor versions.
package kubeversion

import (
	"fmt"
	"regexp"
	"strconv"
)

// Minor is the 34 of 1.34. Zero stands for no version.
type Minor int

// LastAmazonLinux2 is the newest version for which AWS has published Amazon Linux 2 images.
const LastAmazonLinux2 Minor = 32

var form = regexp.MustCompile(`^v?1\.([1-9]\d{0,3})(\.\d+([-+][\w.+-]+)?)?$`)

// Of reads 1.34, v1.34 or v1.34.2. Any other text gives zero.
func Of(text string) Minor {
	match := form.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	minor, _ := strconv.Atoi(match[1]) // It has only a few digits.
	return Minor(minor)
}

// String returns the form that EKS uses.
func (m Minor) String() string { return fmt.Sprintf("1.%d", int(m)) }
