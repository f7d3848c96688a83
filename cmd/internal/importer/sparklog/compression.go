package sparklog

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/OneOfOne/xxhash"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// The first bytes of a stream in each of the values of spark.eventLog.compression.codec.
const (
	zstdMagic   = "\x28\xb5\x2f\xfd"
	lz4Magic    = "LZ4Block"
	snappyMagic = "\x82SNAPPY\x00"
	lzfMagic    = "ZV\x01"
)

// maxZstdWindowBytes is the window of zstd's highest compression level. It limits the decoder's memory.
const maxZstdWindowBytes = 128 << 20

// NewDecompressor returns a reader of the content of input, which is compressed with one of Spark's codecs or not at
// all.
func NewDecompressor(input *bufio.Reader) (io.ReadCloser, error) {
	prefix, _ := input.Peek(len(lz4Magic))
	switch {
	case bytes.HasPrefix(prefix, []byte(zstdMagic)):
		decoder, err := zstd.NewReader(input, zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderMaxWindow(maxZstdWindowBytes))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case bytes.HasPrefix(prefix, []byte(lz4Magic)):
		return io.NopCloser(&lz4BlockReader{input: input}), nil
	case bytes.HasPrefix(prefix, []byte(snappyMagic)), bytes.HasPrefix(prefix, []byte(lzfMagic)):
		return nil, errors.New("the codecs snappy and lzf are not supported; decompress the file, " +
			"or set spark.eventLog.compression.codec to zstd or lz4")
	}
	return io.NopCloser(input), nil
}

// The format of lz4-java's LZ4BlockOutputStream, which differs from the LZ4 frame format.
const (
	lz4MethodMask    = 0xf0
	lz4MethodRaw     = 0x10
	lz4MethodLZ4     = 0x20
	lz4MaxBlockBytes = 32 << 20
	lz4ChecksumSeed  = 0x9747b28c
	lz4ChecksumMask  = 0x0fffffff
)

// lz4BlockHeader precedes each block. Its numbers are little-endian.
type lz4BlockHeader struct {
	Magic                                      [len(lz4Magic)]byte
	Token                                      uint8
	CompressedLength, OriginalLength, Checksum uint32
}

var errCorruptLZ4Block = errors.New("an lz4 block is corrupt")

// lz4BlockReader decompresses a sequence of blocks. The empty block that ends a stream may be followed by more.
type lz4BlockReader struct {
	input                io.Reader
	compressed, original bytes.Buffer
	unread               []byte
}

func (r *lz4BlockReader) Read(buffer []byte) (int, error) {
	for len(r.unread) == 0 {
		if err := r.readBlock(); err != nil {
			return 0, err
		}
	}
	count := copy(buffer, r.unread)
	r.unread = r.unread[count:]
	return count, nil
}

func (r *lz4BlockReader) readBlock() error {
	var header lz4BlockHeader
	if err := binary.Read(r.input, binary.LittleEndian, &header); err != nil {
		return err
	}
	if string(header.Magic[:]) != lz4Magic || max(header.CompressedLength, header.OriginalLength) > lz4MaxBlockBytes {
		return errCorruptLZ4Block
	}
	r.compressed.Reset()
	_, err := io.CopyN(&r.compressed, r.input, int64(header.CompressedLength))
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	if err != nil {
		return err
	}
	block, err := r.decompressBlock(&header)
	if err != nil {
		return err
	}
	isIntact := len(block) == 0 || xxhash.Checksum32S(block, lz4ChecksumSeed)&lz4ChecksumMask == header.Checksum
	if !isIntact || len(block) != int(header.OriginalLength) {
		return errCorruptLZ4Block
	}
	r.unread = block
	return nil
}

func (r *lz4BlockReader) decompressBlock(header *lz4BlockHeader) ([]byte, error) {
	switch header.Token & lz4MethodMask {
	case lz4MethodRaw:
		return r.compressed.Bytes(), nil
	case lz4MethodLZ4:
		r.original.Grow(int(header.OriginalLength))
		block := r.original.AvailableBuffer()[:header.OriginalLength]
		length, err := lz4.UncompressBlock(r.compressed.Bytes(), block)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errCorruptLZ4Block, err)
		}
		return block[:length], nil
	}
	return nil, errCorruptLZ4Block
}
