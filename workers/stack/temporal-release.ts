/** The one release of the Temporal CLI that Stint fetches. */

export interface Release {
  version: string;
  /** Where its archives are. */
  site: string;
  /** SHA-256 of each platform's archive, as in the release's checksums.txt. */
  archives: Partial<Record<string, string>>;
  /** conda-forge builds the program itself, so there it is the SHA-256 of the program in one build. */
  conda: Partial<Record<string, { build: string; sha256: string }>>;
}

export const PLATFORM = `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}`;

export const RELEASE: Release = {
  version: '1.7.0',
  site: 'https://github.com/temporalio/cli/releases/download',
  archives: {
    linux_amd64: '8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed',
    linux_arm64: 'f78d8cf0353b4e04c9024f11e66eaba372f07efe9956de0f41cf03bd31c302f3',
    darwin_amd64: 'a289156e464bdbb667a125b5e94abeab98a74814771ea4828731970cab4e907c',
    darwin_arm64: '88a59ea7b1a51309a873e2a914360865123d5b36528d55f8d7c34c6d79007fda',
  },
  conda: {
    linux_amd64: {
      build: 'h643be8f_0',
      sha256: '6f50bfc7e0de99f61d117af39d261cab9ae7bb8a900f629ef354de79854c0060',
    },
  },
};
