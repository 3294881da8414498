package boothook

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"slices"
)

const (
	secretChunkSize = 7000
	// A standard parameter holds 4 KB. The size is a multiple of four, so each
	// chunk is valid base64 by itself, which the script relies on.
	parameterChunkSize = 4000
)

// Split compresses data and cuts it into the values to store: binary for
// Secrets Manager, base64 text for Parameter Store. The same data gives the
// same chunks, so an interrupted upload can be resumed.
func Split(b Backend, data []byte) ([][]byte, error) {
	if err := b.validate(); err != nil {
		return nil, err
	}
	packed, err := Gzip(data)
	if err != nil {
		return nil, err
	}
	if b == ParameterStore {
		return slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, packed), parameterChunkSize)), nil
	}
	return slices.Collect(slices.Chunk(packed, secretChunkSize)), nil
}

// Gzip compresses data. The header holds no name or time, so the same data
// gives the same bytes.
func Gzip(data []byte) ([]byte, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(data); err != nil {
		return nil, fmt.Errorf("compressing bootstrap data: %w", err)
	}
	if err := w.Close(); err != nil {
		return nil, fmt.Errorf("compressing bootstrap data: %w", err)
	}
	return packed.Bytes(), nil
}
