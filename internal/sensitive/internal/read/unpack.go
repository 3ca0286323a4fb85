package read

import (
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// maxWindowBytes is what the zstd command accepts by default.
const maxWindowBytes = 128 << 20

// An unpacker decompresses a stream, within the limit on how far it may grow.
type unpacker struct {
	decoder io.Reader
	packed  *meter
	name    string
	size    int64
}

func (o *opened) unpack(how files.Packing, stream io.Reader) (io.Reader, error) {
	u := &unpacker{packed: o.meter, name: "gzip file"}
	var err error
	if how == files.Gzip {
		u.decoder, err = gzip.NewReader(stream)
		if err != nil {
			return nil, u.explain(err)
		}
		return u, nil
	}
	// On one goroutine, so that nothing reads the input once we are done with it.
	decoder, err := zstd.NewReader(stream, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
	if err != nil {
		return nil, err
	}
	o.close = decoder.Close
	u.decoder, u.name = decoder, "zstd file"
	return u, nil
}

func (u *unpacker) Read(buffer []byte) (int, error) {
	n, err := u.decoder.Read(buffer)
	u.size += int64(n)
	if u.size > records.MaxUnpacked(u.packed.done) {
		return n, records.ErrOverpacked
	}
	if err != nil && err != io.EOF {
		err = u.explain(err)
	}
	return n, err
}

func (u *unpacker) explain(err error) error {
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return message.WithRemedy(fmt.Errorf("the zstd file needs a window of over %d MiB, or is damaged", maxWindowBytes>>20), "Unpack it first.")
	}
	return records.Damaged(u.name)
}
