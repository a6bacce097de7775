// The package has types only for its CRC-32, whose interface this module shares.
declare module 'crc-32/crc32c.js' {
  export * from 'crc-32'
}
