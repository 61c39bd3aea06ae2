export default { roots: ['jest'], setupFilesAfterEnv: ['gpufilter/jest'], testTimeout: 60_000 };
